// Both classes of the layer, in one file because each file that includes LLVM's headers is slow to compile.
#include "codegen/ir/builder.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include <stdexcept>

#include "codegen/ir/line_tables.h"
#include "stdlib/core/arena.h"

namespace usql::ir {
namespace {

// Optimising takes time that grows faster than a function does. Past these counts, helpers are called and not
// inlined, which keeps a script of a thousand columns or hundreds of rowsets to a few seconds.
constexpr size_t kInlinedCallsPerFunction = 200;
constexpr size_t kInlinedCallsPerModule = 1200;

llvm::Type* native_type(llvm::LLVMContext& context, Type type) {
  switch (type) {
    case Type::kVoid: return llvm::Type::getVoidTy(context);
    case Type::kBool: return llvm::Type::getInt1Ty(context);
    case Type::kF32: return llvm::Type::getFloatTy(context);
    case Type::kF64: return llvm::Type::getDoubleTy(context);
    case Type::kPtr: return llvm::PointerType::getUnqual(context);
    default: return llvm::Type::getIntNTy(context, 8 * size_of(type));
  }
}

llvm::FunctionType* function_type(llvm::LLVMContext& context, Type result, const std::vector<Type>& parameters) {
  std::vector<llvm::Type*> types;
  for (Type parameter : parameters) types.push_back(native_type(context, parameter));
  return llvm::FunctionType::get(native_type(context, result), types, false);
}

llvm::FunctionType* function_type(llvm::LLVMContext& context, Type result, const std::vector<Value>& arguments) {
  std::vector<Type> types;
  for (const Value& argument : arguments) types.push_back(argument.type);
  return function_type(context, result, types);
}

bool is_real(Type type) { return type == Type::kF32 || type == Type::kF64; }

Symbol add_global(llvm::Module& module, llvm::Constant* value, bool is_constant) {
  auto* global =
      new llvm::GlobalVariable(module, value->getType(), is_constant, llvm::GlobalValue::PrivateLinkage, value);
  global->setAlignment(llvm::Align(8));
  return {global};
}

}  // namespace

Module::Module()
    : context_(std::make_unique<llvm::LLVMContext>()), module_(std::make_unique<llvm::Module>("job", *context_)) {}

Module::~Module() = default;

std::pair<std::unique_ptr<llvm::LLVMContext>, std::unique_ptr<llvm::Module>> Module::release() {
  return {std::move(context_), std::move(module_)};
}

LineTables& Module::line_tables() {
  if (!line_tables_) line_tables_ = std::make_unique<LineTables>(*module_);
  return *line_tables_;
}

Symbol Module::define(const std::string& name, Heat heat, Type result, const std::vector<Type>& parameters,
                      const std::function<void(Builder&)>& body) {
  auto* function = llvm::Function::Create(function_type(*context_, result, parameters),
                                          llvm::GlobalValue::InternalLinkage, name, *module_);
  function->setUWTableKind(llvm::UWTableKind::Default);
  if (result == Type::kBool) function->addRetAttr(llvm::Attribute::ZExt);
  if (heat == Heat::kInlined) {
    function->addFnAttr(llvm::Attribute::AlwaysInline);
  } else if (heat == Heat::kCold) {
    function->addFnAttr(llvm::Attribute::OptimizeNone);
    function->addFnAttr(llvm::Attribute::NoInline);
  }
  if (line_tables_) line_tables_->begin_function(*function, place_);
  Builder builder(*this, function, heat);
  body(builder);
  result == Type::kVoid ? builder.return_() : builder.unreachable();
  return {function};
}

void Module::export_symbol(Symbol function) {
  llvm::cast<llvm::Function>(function.address)->setLinkage(llvm::GlobalValue::ExternalLinkage);
}

Symbol Module::constant(const Data& data) {
  std::vector<llvm::Constant*> parts;
  size_t done = 0;
  const auto add_bytes = [&](size_t end) {
    if (end > done)
      parts.push_back(
          llvm::ConstantDataArray::getString(*context_, llvm::StringRef(data.bytes).slice(done, end), false));
  };
  for (const auto& [offset, symbol] : data.pointers) {
    if (!symbol.address) continue;
    add_bytes(offset);
    parts.push_back(symbol.address);
    done = offset + sizeof(void*);
  }
  add_bytes(data.bytes.size());
  return add_global(*module_, llvm::ConstantStruct::getAnon(*context_, parts, true), true);
}

Symbol Module::text(const std::string& text) {
  Symbol& symbol = texts_[text];
  if (!symbol.address)
    symbol = add_global(*module_,
                        llvm::ConstantDataArray::getString(*context_, text + std::string(kPadding, '\0'), false), true);
  return symbol;
}

Symbol Module::zeroed(size_t size) {
  return add_global(
      *module_, llvm::ConstantAggregateZero::get(llvm::ArrayType::get(llvm::Type::getInt8Ty(*context_), size)), false);
}

Symbol Module::external(const std::string& name) {
  return {module_->getOrInsertGlobal(native_name(name), llvm::Type::getInt8Ty(*context_))};
}

Value Value::apply(Operation operation, Value right, Sign sign) const {
  return builder->apply(operation, *this, right, sign);
}

Value Value::apply(Operation operation, int64_t right, Sign sign) const {
  if (right == 0 && operation == Operation::kAdd && !is_real(type)) return *this;
  const Type right_type = type == Type::kPtr && operation == Operation::kAdd ? Type::kI64 : type;
  return apply(operation,
               is_real(type) ? builder->real(type, static_cast<double>(right))
                             : builder->constant(right_type, static_cast<uint64_t>(right)),
               sign);
}

Value Value::to(Type target, Sign sign) const { return builder->convert(*this, target, sign); }

Value Variable::get() const { return address.builder->load(type, address); }

void Variable::set(Value value) const { address.builder->store(address, value); }

struct Builder::State {
  llvm::Function* function;
  llvm::IRBuilder<> code;
  llvm::IRBuilder<> entry;  // Stays at the end of the entry block, which holds the frame.
  llvm::BasicBlock* landing = nullptr;

  llvm::Type* type(Type type) { return native_type(code.getContext(), type); }
};

Builder::Builder(Module& module, llvm::Function* function, Heat heat)
    : module_(module),
      heat_(heat),
      state_(new State{function, llvm::IRBuilder<>(module.context()), llvm::IRBuilder<>(module.context())}) {
  state_->code.SetInsertPoint(llvm::BasicBlock::Create(module.context(), "", function));
  move_to(module.place());
  const Label body = new_label();
  state_->entry.SetInsertPoint(state_->code.CreateBr(body.block));
  place(body);
}

// The last terminator left an empty block open.
Builder::~Builder() { state_->code.GetInsertBlock()->eraseFromParent(); }

void Builder::move_to(const Place& place) {
  module_.place_ = place;
  if (module_.line_tables_)
    state_->code.SetCurrentDebugLocation(module_.line_tables_->location(*state_->function, place));
}

Value Builder::parameter(size_t index, Type type) {
  return wrap(state_->function->getArg(static_cast<unsigned>(index)), type);
}

Value Builder::constant(Type type, uint64_t bits) {
  if (type == Type::kPtr) return wrap(llvm::Constant::getNullValue(state_->type(type)), type);
  const unsigned width = type == Type::kBool ? 1 : 8 * size_of(type);
  return wrap(
      llvm::ConstantExpr::getBitCast(state_->code.getInt(llvm::APInt(64, bits).zextOrTrunc(width)), state_->type(type)),
      type);
}

Value Builder::real(Type type, double value) { return wrap(llvm::ConstantFP::get(state_->type(type), value), type); }

Value Builder::address(Symbol symbol) { return symbol.address ? wrap(symbol.address, Type::kPtr) : null(); }

Value Builder::apply(Operation operation, Value left, Value right, Sign sign) {
  using Code = llvm::Instruction;
  using Test = llvm::CmpInst;
  llvm::IRBuilder<>& code = state_->code;
  if (left.type == Type::kPtr && operation == Operation::kAdd)
    return wrap(code.CreatePtrAdd(left.native, convert(right, Type::kI64, Sign::kUnsigned).native), Type::kPtr);
  if (left.type == Type::kPtr && operation == Operation::kSubtract)
    return wrap(code.CreatePtrDiff(code.getInt8Ty(), left.native, right.native), Type::kI64);
  if (left.type != right.type) throw std::logic_error("generated an operation on two types");
  // Unsigned, signed, real.
  const size_t kind = is_real(left.type) ? 2 : sign == Sign::kSigned && left.type != Type::kPtr ? 1 : 0;
  if (operation >= Operation::kLess) {
    constexpr Test::Predicate kTests[][3] = {
        {Test::ICMP_ULT, Test::ICMP_SLT, Test::FCMP_OLT}, {Test::ICMP_UGT, Test::ICMP_SGT, Test::FCMP_OGT},
        {Test::ICMP_ULE, Test::ICMP_SLE, Test::FCMP_OLE}, {Test::ICMP_UGE, Test::ICMP_SGE, Test::FCMP_OGE},
        {Test::ICMP_EQ, Test::ICMP_EQ, Test::FCMP_OEQ},   {Test::ICMP_NE, Test::ICMP_NE, Test::FCMP_UNE}};
    const size_t row = static_cast<size_t>(operation) - static_cast<size_t>(Operation::kLess);
    return wrap(code.CreateCmp(kTests[row][kind], left.native, right.native), Type::kBool);
  }
  constexpr Code::BinaryOps kCodes[][3] = {{Code::Add, Code::Add, Code::FAdd},
                                           {Code::Sub, Code::Sub, Code::FSub},
                                           {Code::Mul, Code::Mul, Code::FMul},
                                           {Code::UDiv, Code::SDiv, Code::FDiv},
                                           {Code::URem, Code::SRem, Code::FRem},
                                           {Code::Shl, Code::Shl},
                                           {Code::LShr, Code::AShr},
                                           {Code::And, Code::And},
                                           {Code::Or, Code::Or},
                                           {Code::Xor, Code::Xor}};
  return wrap(code.CreateBinOp(kCodes[static_cast<size_t>(operation)][kind], left.native, right.native), left.type);
}

std::pair<Value, Value> Builder::apply_checked(Operation operation, Value left, Value right, Sign sign) {
  namespace intrinsic = llvm::Intrinsic;
  constexpr intrinsic::ID kIntrinsics[][2] = {{intrinsic::uadd_with_overflow, intrinsic::sadd_with_overflow},
                                              {intrinsic::usub_with_overflow, intrinsic::ssub_with_overflow},
                                              {intrinsic::umul_with_overflow, intrinsic::smul_with_overflow}};
  llvm::IRBuilder<>& code = state_->code;
  llvm::Value* both = code.CreateBinaryIntrinsic(kIntrinsics[static_cast<size_t>(operation)][static_cast<size_t>(sign)],
                                                 left.native, right.native);
  return {wrap(code.CreateExtractValue(both, 0), left.type), wrap(code.CreateExtractValue(both, 1), Type::kBool)};
}

Value Builder::negate(Value value) {
  return wrap(is_real(value.type) ? state_->code.CreateFNeg(value.native) : state_->code.CreateNeg(value.native),
              value.type);
}

Value Builder::convert(Value value, Type target, Sign sign) {
  if (value.type == target) return value;
  const bool is_signed = sign == Sign::kSigned;
  llvm::Type* type = state_->type(target);
  return wrap(state_->code.CreateCast(llvm::CastInst::getCastOpcode(value.native, is_signed, type, is_signed),
                                      value.native, type),
              target);
}

Value Builder::coerce(Value value, Type type) {
  const auto is_integer = [](Type of) { return of >= Type::kBool && of <= Type::kI64; };
  if (value.type != type && !(is_integer(value.type) && is_integer(type)))
    throw std::logic_error("generated an argument of the wrong type");
  return convert(value, type, Sign::kUnsigned);
}

Value Builder::select(Value condition, Value then, Value otherwise) {
  return wrap(state_->code.CreateSelect(condition.native, then.native, otherwise.native), then.type);
}

Value Builder::load(Type type, Value address) {
  if (type == Type::kBool) return load(Type::kI8, address).to(type);
  return wrap(state_->code.CreateAlignedLoad(state_->type(type), address.native, llvm::Align(1)), type);
}

void Builder::store(Value address, Value value) {
  state_->code.CreateAlignedStore(value.type == Type::kBool ? value.to(Type::kI8).native : value.native, address.native,
                                  llvm::Align(1));
}

void Builder::clear(Value address, Value size) {
  state_->code.CreateMemSet(address.native, state_->code.getInt8(0), size.native, llvm::Align(1));
}

void Builder::copy(Value to, Value from, size_t size) {
  state_->code.CreateMemCpy(to.native, llvm::Align(1), from.native, llvm::Align(1), size);
}

Value Builder::stack(size_t size) {
  return wrap(state_->entry.CreateAlloca(llvm::ArrayType::get(state_->type(Type::kI64), (size + 7) / 8)), Type::kPtr);
}

Variable Builder::variable(Value initial) {
  const Variable variable{
      wrap(state_->entry.CreateAlloca(state_->type(initial.type == Type::kBool ? Type::kI8 : initial.type)),
           Type::kPtr),
      initial.type};
  variable.set(initial);
  return variable;
}

Label Builder::new_label() { return {llvm::BasicBlock::Create(module_.context())}; }

// Code that has not jumped away falls through to the label.
void Builder::place(Label label) {
  if (!state_->code.GetInsertBlock()->getTerminator()) state_->code.CreateBr(label.block);
  label.block->insertInto(state_->function);
  state_->code.SetInsertPoint(label.block);
}

void Builder::jump(Label label) {
  state_->code.CreateBr(label.block);
  place(new_label());
}

void Builder::return_(std::optional<Value> value) {
  value ? state_->code.CreateRet(value->native) : state_->code.CreateRetVoid();
  place(new_label());
}

void Builder::unreachable() {
  state_->code.CreateUnreachable();
  place(new_label());
}

void Builder::if_(Value condition, const Body& then, const Body& otherwise, Odds odds) {
  const Label taken = new_label();
  const Label other = new_label();
  llvm::MDBuilder weights(module_.context());
  state_->code.CreateCondBr(condition.native, taken.block, other.block,
                            odds == Odds::kUnknown  ? nullptr
                            : odds == Odds::kLikely ? weights.createLikelyBranchWeights()
                                                    : weights.createUnlikelyBranchWeights());
  place(taken);
  then();
  if (!otherwise) return place(other);
  const Label end = new_label();
  state_->code.CreateBr(end.block);
  place(other);
  otherwise();
  place(end);
}

void Builder::block(const std::function<void(Label)>& body) {
  const Label exit = new_label();
  body(exit);
  place(exit);
}

void Builder::loop(const Body& body) {
  const Label top = new_label();
  place(top);
  body();
  jump(top);
}

void Builder::while_(const std::function<Value()>& condition, const Body& body) {
  block([&](Label exit) {
    loop([&] {
      jump_if(!condition(), exit);
      body();
    });
  });
}

void Builder::for_(Value count, const std::function<void(Value)>& body) {
  const Variable index = variable(i64(0));
  while_([&] { return index.get() < count; },
         [&] {
           const Value current = index.get();
           body(current);
           index.set(current + 1);
         });
}

void Builder::try_(const Body& body, const std::function<void(Value)>& handler) {
  llvm::IRBuilder<>& code = state_->code;
  llvm::FunctionCallee personality =
      module_.native().getOrInsertFunction("__gxx_personality_v0", llvm::FunctionType::get(code.getInt32Ty(), true));
  state_->function->setPersonalityFn(llvm::cast<llvm::Constant>(personality.getCallee()));
  block([&](Label exit) {
    const Label landing = new_label();
    llvm::BasicBlock* outer = std::exchange(state_->landing, landing.block);
    body();
    state_->landing = outer;
    code.CreateBr(exit.block);
    place(landing);
    llvm::LandingPadInst* pad = code.CreateLandingPad(llvm::StructType::get(code.getPtrTy(), code.getInt32Ty()), 1);
    pad->addClause(llvm::ConstantPointerNull::get(code.getPtrTy()));
    handler(wrap(code.CreateExtractValue(pad, 0), Type::kPtr));
  });
}

Value Builder::call(const std::string& name, Origin origin, Type result, const std::vector<Value>& arguments) {
  const bool inlines = origin == Origin::kModule ||
                       (heat_ != Heat::kCold && !outlining_ && ++inlined_calls_ <= kInlinedCallsPerFunction &&
                        ++module_.inlined_calls_ <= kInlinedCallsPerModule);
  llvm::FunctionCallee callee = module_.native().getOrInsertFunction(
      inlines ? name : native_name(name), function_type(module_.context(), result, arguments));
  return call(wrap(callee.getCallee(), Type::kPtr), result, arguments);
}

Value Builder::call(Value function, Type result, const std::vector<Value>& arguments) {
  llvm::IRBuilder<>& code = state_->code;
  const llvm::FunctionCallee callee(function_type(module_.context(), result, arguments), function.native);
  std::vector<llvm::Value*> values;
  for (const Value& argument : arguments) values.push_back(argument.native);
  llvm::CallBase* call = nullptr;
  if (state_->landing) {
    const Label next = new_label();
    call = code.CreateInvoke(callee, next.block, state_->landing, values);
    place(next);
  } else {
    call = code.CreateCall(callee, values);
  }
  for (unsigned i = 0; i < arguments.size(); ++i) {
    if (arguments[i].type == Type::kBool) call->addParamAttr(i, llvm::Attribute::ZExt);
  }
  return wrap(call, result);
}

}  // namespace usql::ir
