// Matches a pattern against the file system one step at a time, binding virtual columns on the way.
#include "runtime/io/file_set.h"

#include <fcntl.h>

#include <array>
#include <set>

#include "runtime/formats/text/convert.h"
#include "runtime/io/store.h"
#include "runtime/job/job.h"
#include "runtime/job/wire.h"
#include "stdlib/text/ascii.h"
#include "stdlib/text/bytes.h"
#include "stdlib/time/calendar.h"

namespace usql::rt {
namespace {

// Wildcards side by side can be tried in very many ways.
constexpr uint64_t kMostAttemptsPerName = 10'000'000;
constexpr size_t kFilesPerTask = 256;
constexpr int32_t kUnset = -1;

// What the steps so far say about one virtual column.
struct Binding {
  std::optional<std::string> text;
  std::array<int32_t, kDatePartCount> parts{kUnset, kUnset, kUnset, kUnset, kUnset, kUnset};

  void pass(Wire& wire) { wire(text, parts); }

  std::optional<DateTime> date() const {
    const auto part = [this](DatePart which) { return parts[which] != kUnset ? parts[which] : int32_t{which <= kDay}; };
    if (!is_valid_date(part(kYear), part(kMonth), part(kDay))) return std::nullopt;
    if (!is_valid_time(part(kHour), part(kMinute), part(kSecond))) return std::nullopt;
    return make_date_time(date_ticks(part(kYear), part(kMonth), part(kDay)) +
                          time_ticks(part(kHour), part(kMinute), part(kSecond)));
  }
};

struct Match {
  std::string path;
  std::vector<Binding> bindings;
  struct statx status{};
  StoredObject object;

  void pass(Wire& wire) { wire(path, bindings, status, object.key, object.size, object.version); }
};

class NameMatcher {
 public:
  NameMatcher(std::span<const FileColumn> columns, bool ignore_case) : columns_(columns), ignore_case_(ignore_case) {}

  // Adds to `bindings` if the name matches, and leaves them as they were if not.
  bool match(const PathPattern& step, std::string_view name, std::vector<Binding>& bindings, bool is_last_step) {
    step_ = &step;
    bindings_ = &bindings;
    is_last_step_ = is_last_step;
    attempts_ = 0;
    return match_from(0, name);
  }

 private:
  bool match_from(size_t index, std::string_view rest) {
    if (++attempts_ > kMostAttemptsPerName) fail("the file set has too many wildcards in one name");
    ascii::Cursor cursor{rest};
    const std::string& literal = step_->literals[index];
    if (!literal.empty() && !(ignore_case_ ? cursor.take_ignoring_case(literal) : cursor.take(literal))) return false;
    rest = cursor.rest;
    if (index == step_->placeholders.size()) {
      const auto has_date = [](const Binding& binding) { return binding.date().has_value(); };
      return rest.empty() && (!is_last_step_ || std::ranges::all_of(*bindings_, has_date));
    }
    const Placeholder& placeholder = step_->placeholders[index];
    const auto column = std::ranges::find_if(columns_, [&](const FileColumn& candidate) {
      return candidate.kind == FileColumnKind::kVirtual && candidate.column.name == placeholder.name;
    });
    Binding discarded;
    Binding& binding =
        column == columns_.end() ? discarded : (*bindings_)[static_cast<size_t>(column - columns_.begin())];
    if (placeholder.is_date_part()) return match_date_part(index, rest, binding);
    if (column == columns_.end() && !placeholder.is_wildcard()) {
      fail("the path has the placeholder {", placeholder.name, "}, but the EXTRACT has no such virtual column");
    }
    if (binding.text)
      return rest.starts_with(*binding.text) && match_from(index + 1, rest.substr(binding.text->size()));
    for (size_t size = rest.size() + 1; size-- != 0;) {
      const std::string_view text = rest.substr(0, size);
      if (column != columns_.end()) {
        if (!converts(column->column, text)) continue;
        binding.text = text;
      }
      if (match_from(index + 1, rest.substr(size))) return true;
    }
    binding.text.reset();
    return false;
  }

  bool match_date_part(size_t index, std::string_view rest, Binding& binding) {
    const Placeholder& placeholder = step_->placeholders[index];
    int32_t& part = binding.parts[date_part_of(placeholder)];
    const int32_t earlier = part;
    const size_t least = placeholder.format.size();
    for (size_t digits = std::max<size_t>(least, 2); digits >= least; --digits) {
      ascii::Cursor cursor{rest};
      if (!cursor.take_number(digits, digits, part) || (earlier != kUnset && part != earlier)) continue;
      if (match_from(index + 1, cursor.rest)) return true;
    }
    part = earlier;
    return false;
  }

  bool converts(const Column& column, std::string_view text) {
    if (column.type == ScalarType::kString) return true;
    const Arena::Mark mark = scratch_.mark();
    Slot unused;
    const bool converted = !text.empty() && convert_to_slot(column, text, scratch_, unused);
    scratch_.release(mark);
    return converted;
  }

  std::span<const FileColumn> columns_;
  bool ignore_case_;
  const PathPattern* step_ = nullptr;
  std::vector<Binding>* bindings_ = nullptr;
  bool is_last_step_ = false;
  uint64_t attempts_ = 0;
  Arena scratch_;
};

void keep_regular_files(Job& job, std::vector<Match>& matches) {
  const auto examine = [&](uint64_t task) {
    const size_t first = task * kFilesPerTask;
    for (Match& match : std::span(matches).subspan(first, std::min(kFilesPerTask, matches.size() - first))) {
      if (statx(AT_FDCWD, match.path.c_str(), 0, STATX_BASIC_STATS | STATX_BTIME, &match.status) == 0) continue;
      if (errno != ENOENT && errno != ENOTDIR) fail_on_file(match.path, "read");
    }
  };
  // FILE.EXISTS and its kin may be called from inside a task, and they name one file.
  if (matches.size() <= kFilesPerTask) {
    examine(0);
  } else {
    job.run_tasks((matches.size() + kFilesPerTask - 1) / kFilesPerTask, [&](Worker&, uint64_t task) { examine(task); });
  }
  std::erase_if(matches, [](const Match& match) { return !S_ISREG(match.status.stx_mode); });
}

std::vector<Match> walk(Job& job, const Location& location, std::span<const FileColumn> columns, bool ignore_case) {
  NameMatcher matcher(columns, ignore_case);
  std::vector<Match> matches{{location.base, std::vector<Binding>(columns.size())}};
  for (const PathPattern& step : location.steps) {
    const bool is_literal = step.placeholders.empty() && !ignore_case;
    std::vector<Match> deeper;
    for (const Match& folder : matches) {
      std::vector<std::string> names = is_literal ? step.literals : list_folder(folder.path);
      std::ranges::sort(names);
      for (const std::string& name : names) {
        std::vector<Binding> bindings = folder.bindings;
        if (name.starts_with(kHiddenPrefix)) continue;
        if (!matcher.match(step, name, bindings, &step == &location.steps.back())) continue;
        deeper.push_back({join_path(folder.path, name), std::move(bindings)});
      }
    }
    matches = std::move(deeper);
  }
  keep_regular_files(job, matches);
  return matches;
}

// Whether each step of `key` matches, as those of a file's path would.
bool match_key(NameMatcher& matcher, const Location& location, std::string_view key, std::vector<Binding>& bindings) {
  for (const PathPattern& step : location.steps) {
    const bool is_last = &step == &location.steps.back();
    const std::string_view name = key.substr(0, key.find('/'));
    if (name.empty() || name.starts_with(kHiddenPrefix) || is_last != (name.size() == key.size())) return false;
    if (!matcher.match(step, name, bindings, is_last)) return false;
    key.remove_prefix(std::min(name.size() + 1, key.size()));
  }
  return true;
}

// One listing, of the keys that start as the pattern does before its first placeholder.
std::vector<Match> search_store(const Location& location, std::span<const FileColumn> columns) {
  std::vector<Match> matches;
  NameMatcher matcher(columns, false);
  const auto consider = [&](StoredObject object) {
    Match match{join_path(location.base, object.key), std::vector<Binding>(columns.size())};
    if (!match_key(matcher, location, object.key, match.bindings)) return;
    match.status.stx_mask = STATX_BTIME;
    match.status.stx_size = object.size;
    match.status.stx_btime.tv_sec = object.created;
    match.status.stx_mtime.tv_sec = object.modified;
    match.object = std::move(object);
    matches.push_back(std::move(match));
  };
  std::string prefix;
  for (const PathPattern& step : location.steps) {
    const bool is_last = &step == &location.steps.back();
    prefix += step.literals.front();
    if (!step.placeholders.empty()) {
      location.store->list(prefix, !is_last, consider);
      break;
    }
    if (!is_last) {
      prefix += '/';
    } else if (std::optional<StoredObject> object = location.store->examine(prefix)) {
      consider(std::move(*object));
    }
  }
  // Step by step, as folders are walked: "a/z" comes before "a-b/c".
  std::ranges::sort(matches, [](const Match& left, const Match& right) {
    const auto rank = [](char c) { return c == '/' ? -1 : int{static_cast<uint8_t>(c)}; };
    return std::ranges::lexicographical_compare(left.path, right.path, {}, rank, rank);
  });
  return matches;
}

// On a disk, another letter case is tried if nothing matches as written.
std::vector<Match> search(Job& job, const Location& location, std::span<const FileColumn> columns,
                          std::string& ambiguity) {
  if (location.store != nullptr) return search_store(location, columns);
  std::vector<Match> matches = walk(job, location, columns, false);
  if (!matches.empty()) return matches;
  matches = walk(job, location, columns, true);
  std::set<std::string> folded;
  for (const Match& match : matches) {
    std::string path = match.path;
    std::ranges::transform(path, path.begin(), ascii::to_lower);
    if (folded.insert(path).second) continue;
    ambiguity = concat("; several files, such as '", match.path, "', match in another letter case");
    return {};
  }
  return matches;
}

std::vector<Match> find_matches(Job& job, const Location& location, std::span<const FileColumn> columns,
                                std::string& ambiguity) {
  const auto find = [&] { return search(job, location, columns, ambiguity); };
  return job.role() != nullptr ? job.role()->settle(find) : find();
}

uint64_t date_time_bits(statx_timestamp time) {
  const int64_t ticks = kUnixEpochTicks + time.tv_sec * kTicksPerSecond + time.tv_nsec / 100;
  return make_date_time(std::clamp<int64_t>(ticks, 0, kMaxTicks), DateTimeKind::Utc).bits;
}

uint64_t fact_of(const struct statx& status, FileFact fact) {
  if (fact == FileFact::kLength) return status.stx_size;
  const bool knows_birth = (status.stx_mask & STATX_BTIME) != 0;
  return date_time_bits(fact == FileFact::kCreated && knows_birth ? status.stx_btime : status.stx_mtime);
}

std::string absolute_path(const Location& location, const std::string& path) {
  if (location.store != nullptr) return path;
  return join_path(real_path(location.base), path.substr(join_path(location.base, "").size()));
}

Slot column_value(const FileColumn& column, const Binding& binding, const Location& location, const Match& match,
                  Arena& arena) {
  Slot slot;
  const auto word = [&column](uint64_t bits) { return Slot{{bits, column.column.nullable, 0}}; };
  switch (column.kind) {
    case FileColumnKind::kLength: return word(fact_of(match.status, FileFact::kLength));
    case FileColumnKind::kCreated: return word(fact_of(match.status, FileFact::kCreated));
    case FileColumnKind::kModified: return word(fact_of(match.status, FileFact::kModified));
    case FileColumnKind::kUri:
      if (convert_to_slot(column.column, absolute_path(location, match.path), arena, slot)) return slot;
      break;
    case FileColumnKind::kVirtual:
      if (!binding.text && column.column.type == ScalarType::kDateTime) return word(binding.date()->bits);
      if (!binding.text) fail("the path of '", match.path, "' has no placeholder for the column ", column.column.name);
      if (convert_to_slot(column.column, *binding.text, arena, slot)) return slot;
      break;
  }
  fail("the name of '", match.path, "' is not valid UTF-8, so it cannot be the column ", column.column.name);
}

}  // namespace

std::vector<InputFile> find_input_files(Job& job, const InputFiles& files) {
  std::vector<InputFile> found;
  if (files.enabled == 0) return found;
  Worker& worker = job.worker(0);
  const std::span columns(files.columns, files.column_count);
  std::shared_ptr<StoreScan> scan;
  for (const String& path : std::span(files.paths, files.path_count)) {
    worker.site = files.site;
    const Location location = job.paths().locate(path);
    std::string ambiguity;
    std::vector<Match> matches = find_matches(job, location, columns, ambiguity);
    worker.site = files.site;
    if (matches.empty() && !location.has_placeholders()) {
      fail("there is no file '", path.view(), "' under '", location.base, "'", ambiguity);
    }
    if (matches.empty() && (!job.options().allow_empty || !ambiguity.empty())) {
      fail("the file set '", path.view(), "' matches no file under '", location.base, "'",
           ambiguity.empty() ? "; pass --allow-empty to read it as an empty rowset" : ambiguity);
    }
    for (Match& match : matches) {
      std::vector<Slot> values;
      for (size_t index = 0; index < columns.size(); ++index) {
        values.push_back(column_value(columns[index], match.bindings[index], location, match, worker.lasting_arena));
      }
      const bool is_kept = files.keep == nullptr || files.keep(&worker, values.data());
      job.file_tally().add_file(match.path, match.status.stx_size, is_kept);
      if (!is_kept) continue;
      found.push_back({std::move(match.path), match.status.stx_size, match.status.stx_ino, std::move(values)});
      if (job.role() != nullptr)
        found.back().frozen_at = match.status.stx_mtime.tv_sec * 1'000'000'000 + match.status.stx_mtime.tv_nsec;
      if (location.store == nullptr) continue;
      if (scan == nullptr) scan = usql_network()->begin_scan(job.options());
      found.back().scan = scan;
      found.back().number = scan->add(*location.store, std::move(match.object));
    }
  }
  return found;
}

bool usql_file_fact(Job* job, const String* path, FileFact fact, int64_t* value) {
  const Location location = job->paths().locate(*path);
  if (location.has_placeholders())
    fail("FILE functions take the path of one file, not the file set '", path->view(), "'");
  std::string ambiguity;
  const std::vector<Match> matches = find_matches(*job, location, {}, ambiguity);
  if (matches.empty()) return false;
  if (fact != FileFact::kExists) *value = static_cast<int64_t>(fact_of(matches.front().status, fact));
  return true;
}

}  // namespace usql::rt
