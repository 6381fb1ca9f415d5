#include "codegen/operators/folds.h"

#include "runtime/abi/folds.h"

namespace usql::codegen {
namespace {

using plan::Fold;

// ANY_VALUE keeps a Slot and then this flag.
constexpr size_t kIsSet = sizeof(Slot);

rt::FoldKind kind_of(Fold fold) {
  using enum rt::FoldKind;
  return fold == Fold::kSum       ? kSum
         : fold == Fold::kMin     ? kMin
         : fold == Fold::kMax     ? kMax
         : fold == Fold::kSquares ? kSquares
                                  : kCollect;
}

}  // namespace

void store_owned(ir::Builder& b, const Datum& value, ir::Value address, ir::Value arena) {
  value.store(address);
  if (has_bytes(value.type)) b.call(USQL_HELPER(usql_keep_bytes), arena, address);
}

FoldState::FoldState(const plan::Plan& plan, const plan::FoldCall& call)
    : call_(call), result_(plan.type_of(call.result)) {
  // Collecting concatenates the flattened values.
  if (call.argument) argument_ = call.fold == Fold::kCollect ? Type::of(Type::kString) : plan.type_of(*call.argument);
}

size_t FoldState::size() const {
  if (call_.aggregator) return call_.aggregator->op->state_size;
  if (call_.fold == Fold::kCount) return sizeof(int64_t);
  return call_.fold == Fold::kAny ? kIsSet + sizeof(int64_t)
                                  : rt::fold_state_size(kind_of(call_.fold), scalar_type(argument_));
}

// Reals round, equal decimals can differ in their scale, and ANY_VALUE takes whichever row it sees first.
bool FoldState::merges_exactly() const {
  if (call_.fold == Fold::kSum) return !argument_->core()->is_real();
  if (call_.fold == Fold::kMin || call_.fold == Fold::kMax) return argument_->core()->kind != Type::kDecimal;
  return call_.fold == Fold::kCount;
}

std::vector<TypeRef> FoldState::saved_types() const {
  const bool starts_with_bytes = call_.fold != Fold::kCount && !call_.aggregator && has_bytes(argument_);
  std::vector<TypeRef> types(size() / sizeof(int64_t) - (starts_with_bytes ? 1 : 0), Type::of(Type::kLong));
  if (starts_with_bytes) types[0] = Type::of(Type::kString);
  return types;
}

void FoldState::call_aggregator(Frame& frame, const char* step, const std::vector<ir::Value>& arguments) const {
  frame.b.call(frame.unit.user_thunk(*call_.aggregator, 0) + step, ir::Origin::kModule, ir::Type::kVoid, arguments);
}

void FoldState::keep_first(Frame& frame, ir::Value state, const std::function<Datum()>& value, Storage storage) const {
  ir::Builder& b = frame.b;
  b.if_(!b.load(ir::Type::kBool, state + kIsSet), [&] {
    store_owned(b, value(), state, storage.arena);
    b.store(state + kIsSet, b.boolean(true));
  });
}

void FoldState::add(Frame& frame, ir::Value state, const Row& row, Storage storage) const {
  ir::Builder& b = frame.b;
  const ir::PlaceScope place = frame.at(call_.span);
  ir::Value counts = call_.condition ? row.get(*call_.condition).scalar() : b.boolean(true);
  if (call_.aggregator) {
    const ir::Value slots = b.stack(sizeof(Slot) * (call_.arguments.size() + 1));
    for (size_t i = 0; i < call_.arguments.size(); ++i) row.get(call_.arguments[i]).store(slots + sizeof(Slot) * i);
    frame.set_site(call_.span);
    return b.if_(counts, [&] { call_aggregator(frame, "_add", {state, slots}); });
  }
  Datum value = call_.argument ? row.get(*call_.argument) : Datum{};
  if (call_.argument && call_.fold != Fold::kAny && call_.fold != Fold::kCollect) counts = counts & !value.is_null();
  if (call_.fold == Fold::kCount) return b.store(state, b.load(ir::Type::kI64, state) + counts.to(ir::Type::kI64));
  b.if_(counts, [&] {
    if (call_.fold == Fold::kAny) return keep_first(frame, state, [&] { return as_bytes(frame, value); }, storage);
    if (call_.fold == Fold::kCollect)
      value = call_member(frame, frame.unit.library.require(kIntrinsics, "Flatten", 1, {&value.type, 1}), {value});
    b.call(USQL_HELPER(usql_fold_add), kind_of(call_.fold), scalar_type(argument_), state, value.spill(),
           storage.arena);
  });
}

void FoldState::merge(Frame& frame, ir::Value state, ir::Value other, Storage storage) const {
  ir::Builder& b = frame.b;
  if (call_.aggregator) return call_aggregator(frame, "_merge", {state, other});
  if (call_.fold == Fold::kCount) return b.store(state, b.load(ir::Type::kI64, state) + b.load(ir::Type::kI64, other));
  if (call_.fold == Fold::kAny) {
    TypeRef stored = has_bytes(argument_) ? Type::of(Type::kString) : argument_;
    return b.if_(b.load(ir::Type::kBool, other + kIsSet),
                 [&] { keep_first(frame, state, [&] { return load(b, stored, other); }, storage); });
  }
  b.call(USQL_HELPER(usql_fold_merge), kind_of(call_.fold), scalar_type(argument_), state, other, storage.arena);
}

void FoldState::reset(ir::Builder& b, ir::Value state) const {
  if (!has_bytes(result_)) return b.clear(state, b.i64(static_cast<int64_t>(size())));
  b.call(USQL_HELPER(usql_fold_forget_bytes), state);
}

void FoldState::assign(Frame& frame, ir::Value state, ir::Value other, Storage storage) const {
  if (!has_bytes(result_)) return frame.b.copy(state, other, size());
  reset(frame.b, state);
  merge(frame, state, other, storage);
}

Datum FoldState::result(Frame& frame, ir::Value state) const {
  ir::Builder& b = frame.b;
  if (call_.fold == Fold::kCount || (call_.fold == Fold::kAny && result_->is_scalar())) return load(b, result_, state);
  const ir::Value slot = new_slot(b);
  if (call_.aggregator) {
    call_aggregator(frame, "_result", {state, slot, frame.arena()});
  } else if (call_.fold == Fold::kAny || call_.fold == Fold::kCollect) {
    const Datum bytes = load(b, Type::of(Type::kString), state);
    b.if_(!bytes.is_null(), [&] {
      if (call_.fold == Fold::kAny) return from_bytes(frame, result_, bytes).store(slot);
      call_member(frame, frame.unit.library.require(kIntrinsics, "UnflattenAll", 1, result_->arguments), {bytes})
          .store(slot);
    });
  } else {
    b.call(USQL_HELPER(usql_fold_result), kind_of(call_.fold), scalar_type(argument_), state, slot);
  }
  return load(b, result_, slot);
}

}  // namespace usql::codegen
