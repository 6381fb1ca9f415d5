// Aggregates, sorts and joins against the standard library, under every budget from ample to absurd.
#include <doctest/doctest.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <mutex>
#include <random>

#include "runtime/operators/group_table.h"
#include "runtime/operators/record_list.h"
#include "tests/runtime/harness.h"

namespace usql::rt::testing {
namespace {

struct Item {
  uint32_t group;
  uint32_t value;
  uint32_t id;
};

// How items become records.
struct Layout {
  bool has_group = true;
  uint32_t hash_mask = UINT32_MAX;
  size_t shared_prefix = 0;
  KeyWord word{};

  // Groups have keys of different sizes, unless those are words. A flag makes group 0 a null with the word of group 1.
  std::string group_key(uint32_t group) const {
    if (word.bits == 0) return has_group ? concat(group, '\0') : "";
    std::string key(word.offset + sizeof group, static_cast<char>(group == 0));
    store(&key[word.offset], std::byteswap<uint32_t>(std::max(group, word.offset)));
    return key;
  }
  uint32_t hash(uint32_t group) const {
    return static_cast<uint32_t>(std::hash<std::string>()(group_key(group))) & hash_mask;
  }

  void write(RecordBuffer* buffer, const Item& item) const {
    std::string key = group_key(item.group);
    const auto group_size = static_cast<uint32_t>(key.size());
    key.append(shared_prefix, 'p');
    for (const uint32_t part : {std::byteswap<uint32_t>(item.value), 0U, std::byteswap<uint32_t>(item.id)})
      key.append(reinterpret_cast<const char*>(&part), 4);
    // Now and then a record is larger than a chunk and than a buffer.
    const size_t size = sizeof(Record) + key.size() + (item.id % 2003 == 7 ? 70'000 : item.id % 50) + sizeof item;
    const size_t bound = size + sizeof(Record::Trailer);
    if (bound > static_cast<size_t>(buffer->limit - buffer->cursor)) usql_records_flush(buffer, bound);
    key.copy(buffer->cursor + sizeof(Record), key.size());
    store(buffer->cursor + size - sizeof item, item);
    buffer->cursor = Record::close(buffer->cursor, buffer->cursor + size, hash(item.group), group_size,
                                   static_cast<uint32_t>(key.size()));
  }
};

Item item_of(const Record* record) { return load<Item>(record->payload_end() - sizeof(Item)); }

// Groups are uniform, or half of the items share one; values are random, few, rising or falling.
std::vector<Item> random_items(std::mt19937& random, uint32_t count, uint32_t groups) {
  const bool is_skewed = random() % 3 == 0;
  const size_t order = random() % 4;
  std::vector<Item> items;
  for (uint32_t id = 0; id < count; ++id) {
    const uint32_t values[] = {static_cast<uint32_t>(random()), static_cast<uint32_t>(random() % 3), id, ~id};
    items.push_back({is_skewed && random() % 2 == 0 ? 0 : static_cast<uint32_t>(random() % groups), values[order], id});
  }
  return items;
}

template <class X, size_t kCount>
X pick(std::mt19937& random, const X (&choices)[kCount]) {
  return choices[random() % kCount];
}

Flags random_flags(std::mt19937& random, size_t rows) {
  // The smallest budget leaves room for about one row in a partition.
  const char* smallest = rows <= 3000 ? "1K" : "100K";
  return {"--memory",      pick<const char*>(random, {smallest, "200K", "1M", "8M", "1G", "1G"}),
          "--threads",     concat(pick(random, {1, 2, 5})),
          "--morsel-size", pick<const char*>(random, {"64", "256K"})};
}

class ItemSource final : public Source {
 public:
  using Visit = std::function<void(WorkerState* worker, const Item& item)>;

  static void add(Job* job, const std::vector<Item>& items, uint64_t rank, Visit visit,
                  const std::vector<Sink*>& sinks) {
    const auto body = [visit](WorkerState* worker, const void* batch) {
      for (const Item& item : *static_cast<const std::span<const Item>*>(batch)) visit(worker, item);
    };
    job->add<ItemSource>(*job, *testing::pipeline(job, body, sinks), items, rank);
  }

  ItemSource(Job& job, Pipeline& pipeline, std::span<const Item> items, uint64_t rank)
      : Source(pipeline), job_(job), items_(items), rank_(rank) {}

  uint64_t size() const override { return rank_; }
  void run() override {
    static constexpr size_t kPerTask = 500;
    job_.run_phase(pipeline(), (items_.size() + kPerTask - 1) / kPerTask, [this](Worker& worker, uint64_t task) {
      const std::span<const Item> batch =
          items_.subspan(task * kPerTask, std::min(kPerTask, items_.size() - task * kPerTask));
      pipeline().run(worker, &batch);
    });
  }

 private:
  Job& job_;
  std::span<const Item> items_;
  uint64_t rank_;
};

constexpr uint64_t kOutputOffset = 512;

// The pipelines under test write lines of text, so that the order of tasks shows.
Sink* lines_output(Job* job) { return output(job, "out", {string_columns(1)}, kOutputOffset); }

void write_line(WorkerState* worker, std::string line) {
  const size_t size = (line += '\n').size();
  usql_text_append(local<TextBuffer>(worker, kOutputOffset), line.append(kPadding, ' ').data(), size);
}

using Lines = std::vector<std::string>;

Lines read_lines(const Sandbox& box) {
  Lines lines;
  std::istringstream text(box.read("out").value());
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  return lines;
}

bool same_in_any_order(Lines left, Lines right) {
  std::ranges::sort(left);
  std::ranges::sort(right);
  return left == right;
}

std::vector<Item> in_order(std::vector<Item> items) {
  std::ranges::sort(items, {}, [](const Item& item) { return uint64_t{item.value} << 32 | item.id; });
  return items;
}

Outcome run_sort(const Sandbox& box, const std::vector<Item>& items, const Layout& layout, const SortOptions& options,
                 const Body& body, const Flags& flags) {
  return box.run(
      [&](Job* job) {
        Sink* sort = usql_sort(job, &options, pipeline(job, body, {lines_output(job)}));
        ItemSource::add(
            job, items, 0,
            [&](WorkerState* worker, const Item& item) { layout.write(local<RecordBuffer>(worker, 0), item); }, {sort});
      },
      flags);
}

void write_ids(WorkerState* worker, const void* rows) {
  const auto* batch = static_cast<const RecordBatch*>(rows);
  for (const Record* record : std::span(batch->records, batch->count)) write_line(worker, concat(item_of(record).id));
}

TEST_CASE("a sort gives the wanted rows in order") {
  for (uint32_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const std::vector<Item> items = random_items(random, pick<uint32_t>(random, {0, 1, 300, 6000, 6000, 30'000}), 1);
    const Layout layout{.has_group = false, .shared_prefix = pick<size_t>(random, {0, 3, 45, 227, 228})};
    const SortOptions options{.offset = pick<uint64_t>(random, {0, 0, 5, 4000}),
                              .limit = pick<uint64_t>(random, {UINT64_MAX, UINT64_MAX, UINT64_MAX, 0, 10, 5000})};
    Lines expected;
    uint64_t row = 0;
    for (const Item& item : in_order(items)) {
      if (row++ >= options.offset && expected.size() < options.limit) expected.push_back(concat(item.id));
    }
    Sandbox box;
    REQUIRE(run_sort(box, items, layout, options, write_ids, random_flags(random, items.size())).messages == "");
    REQUIRE((read_lines(box) == expected));
    CHECK(box.listing() == "out");
  }
}

TEST_CASE("a grouped sort gives each group once, in order") {
  std::atomic<int> paged_groups = 0;
  const auto write_group = [&](WorkerState* worker, const void* rows) {
    const auto* group = static_cast<const GroupBatch*>(rows);
    const auto fetch = [group](uint64_t row) {
      return group->records != nullptr ? group->records[row] : usql_group_fetch(group->paged, row);
    };
    paged_groups += group->records == nullptr;
    std::string line;
    for (uint64_t row = 0; row < group->count; ++row) {
      const Record* record = fetch(row);
      // The row must outlast as many other fetches as there are cursors.
      for (uint64_t other = 1; other <= 2 && row % 200 == 0; ++other)
        fetch((row + other * group->count / 3) % group->count);
      line += concat(item_of(record).id, ' ');
    }
    write_line(worker, line);
  };
  for (uint32_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const std::vector<Item> items =
        random_items(random, pick<uint32_t>(random, {0, 300, 6000, 20'000}), pick<uint32_t>(random, {3, 100, 5000}));
    const Layout layout{.has_group = seed % 5 != 0,
                        .hash_mask = items.size() <= 6000 && seed % 4 == 0 ? 0xF : UINT32_MAX};
    const SortOptions options{
        .grouped = 1, .cursors = 2, .limit = pick<uint64_t>(random, {UINT64_MAX, UINT64_MAX, 2, 1000})};
    std::map<uint32_t, std::pair<uint64_t, std::string>> groups;
    for (const Item& item : in_order(items)) {
      auto& [count, line] = groups[layout.has_group ? item.group : 0];
      if (count++ < options.limit) line += concat(item.id, ' ');
    }
    Lines expected;
    for (const auto& [group, rows] : groups) expected.push_back(rows.second);
    Sandbox box;
    REQUIRE(run_sort(box, items, layout, options, write_group, random_flags(random, items.size())).messages == "");
    REQUIRE(same_in_any_order(read_lines(box), expected));
  }
  CHECK(paged_groups > 0);
}

TEST_CASE("a limit on ranks keeps the rows that tie with the last") {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    std::vector<Item> items =
        random_items(random, pick<uint32_t>(random, {300, 20'000}), pick<uint32_t>(random, {1, 20, 5000}));
    for (const auto values = pick<uint32_t>(random, {2, 40, 3000}); Item& item : items) item.value %= values;
    const SortOptions options{.grouped = 1,
                              .cursors = 1,
                              .limit = pick<uint64_t>(random, {1, 3, 50}),
                              .numbering = pick(random, {Numbering::kRank, Numbering::kDenseRank})};
    const auto within_limit = [&](const std::vector<Item>& group) {
      std::string line;
      for (size_t row = 0, rank = 1; row < group.size(); ++row) {
        if (row != 0 && group[row].value != group[row - 1].value)
          rank = (options.numbering == Numbering::kRank ? row : rank) + 1;
        if (rank <= options.limit) line += concat(group[row].id, ' ');
      }
      return line;
    };
    const auto write_group = [&](WorkerState* worker, const void* rows) {
      const auto* batch = static_cast<const GroupBatch*>(rows);
      std::vector<Item> group;
      for (uint64_t row = 0; row < batch->count; ++row)
        group.push_back(item_of(batch->records != nullptr ? batch->records[row] : usql_group_fetch(batch->paged, row)));
      write_line(worker, within_limit(group));
    };
    std::map<uint32_t, std::vector<Item>> groups;
    for (const Item& item : in_order(items)) groups[item.group].push_back(item);
    Lines expected;
    for (const auto& [number, group] : groups) expected.push_back(within_limit(group));
    Sandbox box;
    REQUIRE(run_sort(box, items, {}, options, write_group, random_flags(random, items.size())).messages == "");
    REQUIRE(same_in_any_order(read_lines(box), expected));
  }
}

TEST_CASE("a temporary folder that cannot take the rows is a clear error") {
  std::mt19937 random(1);
  const std::vector<Item> items = random_items(random, 20'000, 1);
  Sandbox box;
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{100'000, before.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  const Outcome outcome =
      run_sort(box, items, {}, {.limit = UINT64_MAX}, write_ids, {"--memory", "200K", "--threads", "2"});
  setrlimit(RLIMIT_FSIZE, &before);
  CHECK(outcome.status == 1);
  CHECK(outcome.says("--temp-dir"));
  CHECK(box.listing() == "");
}

// SUM(value) by group. A state is an item too, so merging and updating are the same.
struct Sums {
  struct Entry {
    uint32_t hash;
    uint32_t group;
    uint32_t* sum;  // In the table's arena.
  };

  static inline Layout layout;

  static Entry* find(GroupTable* table, uint32_t group) {
    const uint32_t hash = layout.hash(group);
    for (uint64_t slot = hash & table->slot_mask; table->slots[slot] != 0; slot = (slot + 1) & table->slot_mask) {
      auto* entry = reinterpret_cast<Entry*>(table->entries + table->slots[slot]);
      if (entry->hash == hash && entry->group == group) return entry;
    }
    auto* entry = reinterpret_cast<Entry*>(usql_group_insert(table, hash));
    if (entry == nullptr) return nullptr;
    *entry = {entry->hash, group, table->arena->make<uint32_t>()};
    table->arena->allocate(layout.shared_prefix);  // As a long key would.
    return entry;
  }

  static void add(GroupTable* table, const Item& item, RecordBuffer* misses, bool bypass) {
    Entry* entry = bypass ? nullptr : find(table, layout.has_group ? item.group : 0);
    entry != nullptr ? void(*entry->sum += item.value) : layout.write(misses, item);
  }

  static void update(WorkerState*, GroupTable* table, const RecordBatch* batch, RecordBuffer* misses) {
    if (!layout.has_group) find(table, 0);
    for (const Record* record : std::span(batch->records, batch->count)) add(table, item_of(record), misses, false);
  }

  static void merge(WorkerState* worker, GroupTable* table, const RecordBatch* batch) {
    update(worker, table, batch, nullptr);
  }

  static std::span<const Entry> entries(const void* batch) {
    return {reinterpret_cast<const Entry*>(static_cast<const EntryBatch*>(batch)->entries),
            static_cast<const EntryBatch*>(batch)->count};
  }

  static void save(WorkerState*, const EntryBatch* batch, RecordBuffer* out) {
    for (const Entry& entry : entries(batch)) layout.write(out, {entry.group, *entry.sum, 0});
  }

  static void emit(WorkerState* worker, const void* batch) {
    for (const Entry& entry : entries(batch)) write_line(worker, concat(entry.group, ' ', *entry.sum));
  }
};

TEST_CASE("an aggregate gives each group once") {
  for (uint32_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const bool is_large = seed == 1 || seed == 2;
    const uint32_t count = is_large ? 120'000 * seed : pick<uint32_t>(random, {0, 300, 3000, 20'000});
    std::vector<Item> items = random_items(random, count, is_large ? count : pick<uint32_t>(random, {3, 500, 50'000}));
    // Stretches of runs, whose keys return later, between stretches of none.
    for (uint32_t row = 0; seed == 2 && row < count; ++row) {
      if (row / 10'000 % 4 != 3) items[row].group = row / 4 % 40'000;
    }
    const bool is_global = seed % 5 == 0;
    Sums::layout = {.has_group = !is_global, .hash_mask = count <= 3000 && seed % 4 == 0 ? 0xF : UINT32_MAX};
    const AggregateOptions options{sizeof(Sums::Entry), seed % 3 != 0, is_global, Sums::save,
                                   Sums::merge,         Sums::update,  0};
    std::map<uint32_t, uint32_t> sums;
    if (is_global) sums[0] = 0;
    for (const Item& item : items) sums[is_global ? 0 : item.group] += 2 * item.value;
    Lines expected;
    for (const auto& [group, sum] : sums) expected.push_back(concat(group, ' ', sum));

    Sandbox box;
    const auto start = [&](Job* job) {
      Sink* aggregate = usql_aggregate(job, &options, pipeline(job, Sums::emit, {lines_output(job)}));
      const auto add = [](WorkerState* worker, const Item& item) {
        GroupTable* table = local<GroupTable>(worker, 0);
        Sums::add(table, item, &table->overflow, table->bypass != 0);
      };
      for (const uint64_t rank : {0, 1}) ItemSource::add(job, items, rank, add, {aggregate});
    };
    REQUIRE(box.run(start, is_large ? Flags{"--memory", seed == 1 ? "2M" : "600K", "--threads", "2"}
                                    : random_flags(random, count))
                .messages == "");
    REQUIRE(same_in_any_order(read_lines(box), expected));
  }
}

TEST_CASE("an aggregate's table grows rather than keep ever more rows of the same few groups") {
  constexpr uint32_t kGroups = 4500;
  constexpr uint32_t kRounds = 16;
  std::vector<Item> items;
  Lines expected;
  for (uint32_t id = 0; id < kGroups * kRounds; ++id) items.push_back({id % kGroups, 1, 0});
  for (uint32_t group = 0; group < kGroups; ++group) expected.push_back(concat(group, ' ', kRounds));
  std::ranges::shuffle(items, std::mt19937(1));
  Sums::layout = {.shared_prefix = 4000};
  const AggregateOptions options{sizeof(Sums::Entry), 1, 0, Sums::save, Sums::merge, Sums::update, 0};
  size_t held = 0;
  const auto add = [&held](WorkerState* worker, const Item& item) {
    GroupTable* table = local<GroupTable>(worker, 0);
    Sums::add(table, item, &table->overflow, table->bypass != 0);
    held = table->owner->size();
  };
  const auto start = [&](Job* job) {
    ItemSource::add(job, items, 0, add,
                    {usql_aggregate(job, &options, pipeline(job, Sums::emit, {lines_output(job)}))});
  };
  Sandbox box;
  REQUIRE(box.run(start, {"--memory", "1G", "--threads", "1"}).messages == "");
  CHECK(held > kGroups - 20);
  CHECK(same_in_any_order(read_lines(box), expected));
}

enum class Condition : uint8_t { kNone, kOnIds, kOnRanges };

// Points, short ranges, nested ones and a few long ones; some end before they start.
Bounds bounds_of(const Item& item) {
  if (item.id % 4 == 1) return {100 + item.id, 1000 - item.id};
  const uint64_t low = item.value % 5000 + 10;
  return {low, low + (item.id % 97 == 0 ? item.value % 4999 : item.id % 2 * (item.id % 29)) - item.id % 5 / 4 * 10};
}

bool is_related(Condition condition, const Item& left, const Item& right) {
  if (condition == Condition::kOnRanges)
    return bounds_of(left).low <= bounds_of(right).high && bounds_of(right).low <= bounds_of(left).high &&
           (left.id + right.id) % 4 != 0;
  return condition == Condition::kNone || ((left.id + 2 * right.id) % 101 == 0 && left.id % 3 != 0);
}

Lines expected_join(const std::vector<Item> (&items)[2], JoinKind kind, bool has_key, Condition condition) {
  using enum JoinKind;
  Lines lines;
  std::vector<bool> matched[2] = {std::vector<bool>(items[0].size()), std::vector<bool>(items[1].size())};
  std::map<uint32_t, std::vector<Item>> right_groups;
  for (const Item& right : items[1]) right_groups[has_key ? right.group : 0].push_back(right);
  for (const Item& left : items[0]) {
    for (const Item& right : right_groups[has_key ? left.group : 0]) {
      if (!is_related(condition, left, right)) continue;
      matched[0][left.id] = matched[1][right.id] = true;
      if (kind <= kFullOuter) lines.push_back(concat(left.id, '-', right.id));
    }
  }
  for (const Item& left : items[0]) {
    if (matched[0][left.id] ? kind == kLeftSemi : kind == kLeftOuter || kind == kFullOuter || kind == kLeftAnti)
      lines.push_back(concat(left.id, '-'));
  }
  for (const Item& right : items[1]) {
    if (matched[1][right.id] ? kind == kRightSemi : kind == kRightOuter || kind == kFullOuter || kind == kRightAnti)
      lines.push_back(concat('-', right.id));
  }
  return lines;
}

void check_join(std::mt19937& random, JoinKind kind, const Layout& layout, const std::vector<Item> (&items)[2],
                Condition condition) {
  const auto write_pairs = [](WorkerState* worker, const void* pairs) {
    const auto* batch = static_cast<const PairBatch*>(pairs);
    const auto id = [](const Record* row) { return row == nullptr ? "" : concat(item_of(row).id); };
    for (size_t pair = 0; pair < batch->count; ++pair)
      write_line(worker, id(batch->left[pair]) + '-' + id(batch->right[pair]));
  };
  JoinOptions options{kind, nullptr, 0, 64, layout.has_group ? 1U : 0U, 0, nullptr, layout.word};
  if (condition == Condition::kOnIds)
    options.matches = [](WorkerState*, const Record* left, const Record* right) {
      return is_related(Condition::kOnIds, item_of(left), item_of(right));
    };
  if (condition == Condition::kOnRanges) {
    options.matches = [](WorkerState*, const Record* left, const Record* right) {
      return is_related(Condition::kOnRanges, item_of(left), item_of(right));
    };
    options.left_bounds = options.right_bounds = [](WorkerState*, const Record* row, Bounds* bounds) {
      *bounds = bounds_of(item_of(row));
    };
  }

  const auto write_to = [&layout](uint64_t offset) {
    return [&layout, offset](WorkerState* worker, const Item& item) {
      JoinInput* input = local<JoinInput>(worker, offset);
      const uint64_t bit = layout.hash(item.group) & input->filter_mask;
      if (input->filter == nullptr || (input->filter[bit / 64] >> bit % 64 & 1) != 0)
        layout.write(&input->buffer, item);
    };
  };
  const std::vector<Item> nothing;
  const auto start = [&](Job* job) {
    Sink* sides[2] = {};
    usql_join(job, &options, pipeline(job, write_pairs, {lines_output(job)}), &sides[0], &sides[1]);
    const size_t first = random() % 2;
    for (const size_t side : {0, 1})
      ItemSource::add(job, items[side], side != first, write_to(64 * side), {sides[side]});
    // A late feeder keeps the first side open until the second has rows.
    if (random() % 3 == 0) ItemSource::add(job, nothing, 2, write_to(0), {sides[first]});
  };
  Sandbox box;
  REQUIRE(box.run(start, random_flags(random, items[0].size())).messages == "");
  REQUIRE(same_in_any_order(read_lines(box), expected_join(items, kind, layout.has_group, condition)));
}

TEST_CASE("every kind of join, whichever side comes first") {
  for (uint32_t seed = 0; seed < 192; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const bool has_condition = random() % 2 == 0;
    const bool is_wide = random() % 3 == 0;
    const Layout layout{.has_group = is_wide || random() % 3 != 0,
                        .hash_mask = !is_wide && random() % 4 == 0 ? 0x3 : UINT32_MAX};
    std::vector<Item> items[2];
    for (std::vector<Item>& side : items) {
      side =
          random_items(random, is_wide ? 5000 : pick<uint32_t>(random, {0, 20, 150, has_condition ? 700U : 100U}), 50);
      for (Item& item : side) item.group = is_wide ? random() % 6000 : item.group;
    }
    check_join(random, static_cast<JoinKind>(seed % 8), layout, items,
               has_condition ? Condition::kOnIds : Condition::kNone);
  }
}

TEST_CASE("every kind of join on words, whether or not they are dense, distinct and nullable") {
  for (uint32_t seed = 0; seed < 128; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const uint32_t count = seed % 13 == 0 ? 20'000 : pick<uint32_t>(random, {1, 63, 64, 65, 3000});
    const auto stride = pick<uint32_t>(random, {1, 3, 60, 200});
    const uint32_t least = random() % 3 == 0 ? UINT32_MAX - count * stride : 0;
    std::vector<Item> items[2];
    for (std::vector<Item>& side : items) {
      const size_t shape = random() % 4;
      for (uint32_t step = 0; step <= count; ++step) {
        if (shape != 0 && random() % 16 == 0) continue;
        const uint32_t near_miss = shape == 1 && step != count ? random() % 2 : 0;
        side.push_back({least + step * stride + near_miss, 0, static_cast<uint32_t>(side.size())});
      }
      if (shape == 2 && !side.empty()) side.push_back({side[0].group, 0, static_cast<uint32_t>(side.size())});
      if (random() % 2 == 0) std::ranges::shuffle(side, random);
    }
    const Layout layout{.word = {pick<uint32_t>(random, {0, 1}), 32}};
    check_join(random, static_cast<JoinKind>(seed % 8), layout, items,
               random() % 4 == 0 ? Condition::kOnIds : Condition::kNone);
  }
}

TEST_CASE("every kind of join on ranges, with and without a key") {
  for (uint32_t seed = 0; seed < 96; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const Layout layout{.has_group = random() % 2 == 0, .hash_mask = random() % 4 == 0 ? 0x3 : UINT32_MAX};
    const auto groups = pick<uint32_t>(random, {3, 60});
    std::vector<Item> items[2];
    for (std::vector<Item>& side : items)
      side = random_items(random, pick<uint32_t>(random, {0, 7, 8, 400, 400}), groups);
    check_join(random, static_cast<JoinKind>(seed % 8), layout, items, Condition::kOnRanges);
  }
}

TEST_CASE("rows keep their order through hundreds of relays and several phases") {
  constexpr uint64_t kRelays = 300;
  // Each record carries the offset of the buffer that it goes to next.
  static constexpr auto kPassOn = [](WorkerState* worker, Item item) {
    item.group += sizeof(RecordBuffer);
    Layout{.has_group = false}.write(local<RecordBuffer>(worker, item.group), item);
  };
  const auto relay_rows = [](WorkerState* worker, const void* rows) {
    const auto* batch = static_cast<const RecordBatch*>(rows);
    for (const Record* record : std::span(batch->records, batch->count)) kPassOn(worker, item_of(record));
  };
  std::vector<Item> items[2];
  Lines expected;
  for (uint32_t id = 0; id < 1200; ++id) {
    items[id / 600].push_back({1024, 0, id});
    expected.push_back(concat(id));
  }
  const auto start = [&](Job* job) {
    Pipeline* next = pipeline(job, write_ids, {lines_output(job)});
    Sink* relay = nullptr;
    for (uint64_t index = kRelays; index != 0; --index) {
      if (relay != nullptr) usql_pipeline_feeds(next = usql_pipeline(job, relay_rows, 1), relay);
      relay = usql_relay(job, 1024 + index * sizeof(RecordBuffer), next);
    }
    for (const uint64_t rank : {0, 1}) ItemSource::add(job, items[rank], rank, kPassOn, {relay});
  };
  Sandbox box;
  REQUIRE(box.run(start, {"--threads", "3"}).messages == "");
  CHECK((read_lines(box) == expected));
}

}  // namespace
}  // namespace usql::rt::testing
