#include "codegen/operators/column_loop.h"

namespace usql::codegen {

void ColumnLoop::emit(ir::Builder& b, const Body& body) const {
  if (!pays(steps_.size())) {
    for (const Step& step : steps_) body(step.id, b.i64(step.numbers[0]), b.i64(step.numbers[1]));
    return;
  }
  // Neighbours of one kind.
  struct Run {
    uint64_t example;
    uint64_t end;  // In the bytes of `numbers`.
  };
  std::map<Kind, size_t> examples;
  ir::Data numbers;
  ir::Data runs;
  for (size_t i = 0; i < steps_.size(); ++i) {
    const size_t example = examples.try_emplace(steps_[i].kind, i).first->second;
    numbers.append(steps_[i].numbers);
    if (i + 1 == steps_.size() || steps_[i + 1].kind != steps_[i].kind) runs.append(Run{example, numbers.bytes.size()});
  }
  const ir::Value first_numbers = b.address(b.module().constant(numbers));
  const ir::Value first_run = b.address(b.module().constant(runs));
  const ir::Variable next = b.variable(first_numbers);
  b.for_(b.i64(static_cast<int64_t>(runs.bytes.size() / sizeof(Run))), [&](ir::Value index) {
    const ir::Value run = first_run + index * sizeof(Run);
    const ir::Value example = b.load(run, USQL_FIELD(Run, example));
    const ir::Value end = first_numbers + b.load(run, USQL_FIELD(Run, end));
    b.block([&](ir::Label done) {
      // By position, so that the code does not depend on addresses in the compiler.
      for (size_t i = 0; i < steps_.size(); ++i) {
        if (examples.at(steps_[i].kind) != i) continue;
        b.if_(example.equals(i), [&] {
          b.loop([&] {
            const auto number = [&](size_t which) {
              return b.load(ir::Type::kI32, next.get() + which * sizeof(uint32_t)).to(ir::Type::kI64);
            };
            const ir::Value first = number(0);
            body(steps_[i].id, first, number(1));
            next.set(next.get() + sizeof(Step::numbers));
            b.jump_if(next.get().equals(end), done);
          });
        });
      }
    });
  });
}

std::vector<Home> new_homes(ir::Builder& b, const std::vector<TypeRef>& types) {
  std::vector<Home> homes;
  size_t size = 0;
  for (TypeRef type : types) homes.push_back({type, {}, std::exchange(size, size + (type->size() + 7) / 8 * 8)});
  const ir::Value area = b.stack(size);
  for (Home& home : homes) home.area = area;
  return homes;
}

std::vector<Home> homes_of(Frame& frame, const Row& row, const plan::Columns& columns) {
  const std::vector<Datum> values = row.get(columns);
  std::vector<TypeRef> homeless;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (!row.home_of(columns[i])) homeless.push_back(values[i].type);
  }
  const std::vector<Home> fresh = new_homes(frame.b, homeless);
  std::vector<Home> homes;
  for (size_t i = 0, used = 0; i < columns.size(); ++i) {
    const std::optional<Home>& home = row.home_of(columns[i]);
    homes.push_back(home ? *home : fresh[used++]);
    if (!home) values[i].store(homes.back().area + homes.back().offset);
  }
  return homes;
}

}  // namespace usql::codegen
