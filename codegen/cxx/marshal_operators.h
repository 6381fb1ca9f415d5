// What the thunks of operators and aggregators are made of. It is precompiled with marshal.h.
#pragma once

#include "codegen/cxx/marshal.h"
#include "stdlib/core/memo.h"
#include "stdlib/core/operator_call.h"

namespace usql::marshal {

// A worker's instance of an operator.
template <class Operator>
struct Instance final : Memoized {
  template <class... Arguments>
  explicit Instance(Arguments&&... arguments) : object(std::forward<Arguments>(arguments)...) {}

  static Operator& of(void* handle) { return static_cast<Instance*>(**static_cast<Memoized***>(handle))->object; }

  Operator object;
};

struct Record {
  const Slot* fields;

  bool is_null() const { return fields == nullptr; }
};

// The thunks' source specialises this for each struct, with `kCount`, `read(slots)` and `write(slots, value, result)`.
template <class Struct>
struct Fields;

template <class Struct>
struct MarshalStruct {
  using Stored = Record;

  static Struct in(Record value, Source source) { return Fields<Struct>::read(not_null(value, source).fields); }
  static Record out(const Struct& value, const Result& result) {
    auto* slots = result.arena->allocate<Slot>(Fields<Struct>::kCount);
    Fields<Struct>::write(slots, value, result);
    return {slots};
  }
};

Row read_row(const Slot* slots, RowSchema schema);
void write_row(Slot* slots, RowSchema schema, const Row& row, const Result& result);

template <class In>
USQL_INLINE inline In read_input(const OperatorCall& call, size_t side) {
  if constexpr (std::is_same_v<In, Row>) {
    return read_row(call.rows[side], call.schemas[side]);
  } else {
    return Fields<In>::read(call.rows[side]);
  }
}

template <class In>
class Group {
 public:
  Group(const OperatorCall& call, size_t side, KeptError& error) : call_(call), side_(side), error_(error) {}

  Rows<In> rows() { return {&next, this}; }

 private:
  USQL_INLINE static const In* next(void* source) {
    Group& self = *static_cast<Group*>(source);
    return self.error_.around([&]() __attribute__((always_inline)) -> const In* {
      if (!self.call_.next[self.side_](self.call_.captures, self.call_.rows[self.side_])) return nullptr;
      return &self.current_.emplace(read_input<In>(self.call_, self.side_));
    });
  }

  const OperatorCall& call_;
  size_t side_;
  KeptError& error_;
  std::optional<In> current_;
};

template <class Out>
class Emitter {
 public:
  Emitter(const OperatorCall& call, const char* name, std::span<const String> lenders, KeptError& error)
      : call_(call), result_{name, call.arena, lenders}, error_(error) {}

  // Not a member: the optimiser keeps an object that points to itself in memory.
  Emit<Out> emit() { return {&take, this, {call_.schemas[2].columns, call_.schemas[2].count}}; }

 private:
  USQL_INLINE static void take(void* taker, const Out& row) {
    const auto& self = *static_cast<Emitter*>(taker);
    self.error_.around([&]() __attribute__((always_inline)) { self.give(row); });
  }

  USQL_INLINE void give(const Out& row) const {
    const Arena::Mark mark = call_.arena->mark();
    if constexpr (std::is_same_v<Out, Row>) {
      write_row(call_.rows[2], call_.schemas[2], row, result_);
    } else {
      Fields<Out>::write(call_.rows[2], row, result_);
    }
    call_.emit(call_.captures, call_.rows[2]);
    call_.arena->release(mark);
  }

  const OperatorCall& call_;
  Result result_;
  KeptError& error_;
};

// Gathers an outputter's small writes into pieces.
class FileWriter {
 public:
  explicit FileWriter(const OperatorCall& call) : call_(call) {}

  void flush() {
    const size_t size = pending_.size();
    store(call_.rows[2], String{pending_.append(kPadding, '\0').data(), size});
    error.around([&] { call_.emit(call_.captures, call_.rows[2]); });
    pending_.clear();
  }

  Sink sink{&take, this};
  KeptError error;

 private:
  static void take(void* taker, std::string_view bytes) {
    constexpr size_t kPiece = size_t{64} << 10;
    auto& self = *static_cast<FileWriter*>(taker);
    if (self.pending_.append(bytes).size() >= kPiece) self.flush();
  }

  const OperatorCall& call_;
  std::string pending_;
};

// Each file has an instance of its own, so this one ends with it.
template <class Operator, class In>
void write_file(void* handle, const OperatorCall& call) {
  Operator& outputter = Instance<Operator>::of(handle);
  FileWriter file(call);
  if constexpr (requires { outputter.Open(file.sink); }) outputter.Open(file.sink);
  for (Group<In> group(call, 0, file.error); const In& row : group.rows()) outputter.Output(row, file.sink);
  if constexpr (requires { outputter.Close(file.sink); }) outputter.Close(file.sink);
  file.flush();
  delete std::exchange(**static_cast<Memoized***>(handle), nullptr);
}

// An aggregator's place in a group's entry, which starts as zeroed bytes and may be moved as bytes. An object that
// allows neither is on the heap.
template <class Aggregator, bool kIsInline>
struct AggregatorState {
  Aggregator* made;  // For an inline object, only whether it is null counts.

  Aggregator& object() {
    if (made == nullptr) [[unlikely]]
      made = kIsInline ? new (this + 1) Aggregator() : new Aggregator();
    return kIsInline ? *std::launder(reinterpret_cast<Aggregator*>(this + 1)) : *made;
  }
  void destroy() {
    if (!kIsInline) delete std::exchange(made, nullptr);
  }
};

}  // namespace usql::marshal
