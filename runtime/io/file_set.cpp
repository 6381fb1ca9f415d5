// Matches a pattern against the file system one step at a time, binding virtual columns on the way.
#include "runtime/io/file_set.h"

#include <fcntl.h>

#include <deque>
#include <set>

#include "runtime/formats/text/convert.h"
#include "runtime/io/name_matcher.h"
#include "runtime/io/store.h"
#include "runtime/job/job.h"
#include "runtime/job/wire.h"
#include "stdlib/text/ascii.h"
#include "stdlib/text/bytes.h"
#include "stdlib/time/calendar.h"

namespace usql::rt {
namespace {

constexpr size_t kNamesAlone = 128;
// About as many as the system lists at a time, so that one worker examines names while another waits for more.
constexpr size_t kNamesPerTurn = 1024;

struct Match {
  std::string path;
  std::vector<Binding> bindings;
  uint64_t size = 0;
  uint64_t inode = 0;
  statx_timestamp created{};
  statx_timestamp modified{};
  std::string version;  // Of an object in a store.
  // If not empty, this is no file but a place that could not be searched, and `bindings` go only as far as that.
  std::string failure;

  bool is_readable() const { return failure.empty(); }

  void pass(Wire& wire) { wire(path, bindings, size, inode, created, modified, version, failure); }
};

// Returns whether it is a regular file, or may be one.
bool examine(Match& match) try {
  struct statx status{};
  if (statx(AT_FDCWD, match.path.c_str(), 0, STATX_BASIC_STATS | STATX_BTIME, &status) != 0 && errno != ENOENT &&
      errno != ENOTDIR)
    fail_on_file(match.path, "read");
  match.size = status.stx_size;
  match.inode = status.stx_ino;
  match.created = (status.stx_mask & STATX_BTIME) != 0 ? status.stx_btime : status.stx_mtime;
  match.modified = status.stx_mtime;
  return S_ISREG(status.stx_mode);
} catch (const JobError& error) {
  match.failure = error.what();
  return true;
}

// Goes down a pattern's steps. Workers share out the folders of a step, and where those are few, the names in them.
class Walk {
 public:
  Walk(Job& job, const Location& location, std::span<const FileColumn> columns, bool ignore_case)
      : job_(job), location_(location), columns_(columns), ignore_case_(ignore_case) {}

  std::vector<Match> run() const {
    std::vector<Match> matches{{location_.base, std::vector<Binding>(columns_.size())}};
    for (const PathPattern& step : location_.steps) matches = descend(matches, step);
    return matches;
  }

 private:
  std::vector<Match> descend(const std::vector<Match>& folders, const PathPattern& step) const {
    const bool is_last = &step == &location_.steps.back();
    const bool is_literal = step.placeholders.empty() && !ignore_case_;
    std::deque<Listing> listings;
    for (size_t index = 0; !is_literal && index < folders.size(); ++index) listings.emplace_back(folders[index].path);
    const size_t sharers = is_literal ? 1 : job_.worker_count() / (folders.size() + 1) + 1;
    std::vector<std::vector<Match>> found(folders.size() * sharers);
    std::vector<std::vector<Match*>> sorted(found.size());
    share_out(found.size(), [&](uint64_t task, size_t most_names) -> size_t {
      const Match& folder = folders[task / sharers];
      std::vector<std::string> names;
      try {
        if (folder.is_readable()) names = is_literal ? step.literals : listings[task / sharers].next(most_names);
        if (!folder.is_readable() && task % sharers == 0) found[task].push_back(folder);
      } catch (const JobError& error) {
        found[task].emplace_back(folder).failure = error.what();
      }
      NameMatcher matcher(columns_, ignore_case_);
      for (const std::string& name : names) {
        Match match{.bindings = folder.bindings};
        if (name.starts_with(kHiddenPrefix) || !matcher.match(step, name, match.bindings, is_last)) continue;
        match.path = join_path(folder.path, name);
        if (!is_last || examine(match)) found[task].push_back(std::move(match));
      }
      if (names.size() == most_names) return most_names;
      for (Match& match : found[task]) sorted[task].push_back(&match);
      std::ranges::sort(sorted[task], {}, &Match::path);
      return names.size();
    });

    std::vector<Match*> order;
    for (size_t first = 0; first < sorted.size(); first += sharers)
      order.append_range(merge(std::span(sorted).subspan(first, sharers)));
    std::vector<Match> matches;
    matches.reserve(order.size());
    for (Match* match : order) matches.push_back(std::move(*match));
    return matches;
  }

  static std::vector<Match*> merge(std::span<std::vector<Match*>> runs) {
    if (runs.size() == 1) return std::move(runs.front());
    std::vector<Match*> all;
    std::ranges::merge(merge(runs.first(runs.size() / 2)), merge(runs.subspan(runs.size() / 2)),
                       std::back_inserter(all), {}, &Match::path, &Match::path);
    return all;
  }

  // A task takes turns until one finds fewer names than it may take. Threads start only past kNamesAlone in all.
  void share_out(uint64_t count, const std::function<size_t(uint64_t, size_t)>& take_turn) const {
    uint64_t first = 0;
    // FILE.EXISTS and its kin may be called from inside a task, and their paths have no placeholders.
    for (size_t seen = 0; first < count && (seen < kNamesAlone || !location_.has_placeholders());) {
      const size_t names = take_turn(first, kNamesAlone);
      seen += names;
      first += names < kNamesAlone;
    }
    if (first == count) return;
    const uint32_t site = job_.worker(0).site;
    job_.run_tasks(count - first, [&](Worker& worker, uint64_t number) {
      worker.site = site;
      while (take_turn(first + number, kNamesPerTurn) == kNamesPerTurn) continue;
    });
    job_.worker(0).site = site;
  }

  Job& job_;
  const Location& location_;
  std::span<const FileColumn> columns_;
  bool ignore_case_;
};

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
    match.size = object.size;
    match.created.tv_sec = object.created;
    match.modified.tv_sec = object.modified;
    match.version = std::move(object.version);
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
  std::vector<Match> exact = Walk(job, location, columns, false).run();
  if (std::ranges::any_of(exact, &Match::is_readable)) return exact;
  std::vector<Match> matches = Walk(job, location, columns, true).run();
  if (!exact.empty() && std::ranges::none_of(matches, &Match::is_readable)) return exact;
  std::set<std::string> folded;
  for (const Match& match : matches) {
    std::string path = match.path;
    std::ranges::transform(path, path.begin(), ascii::to_lower);
    if (!match.is_readable() || folded.insert(path).second) continue;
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

uint64_t fact_of(const Match& match, FileFact fact) {
  if (fact == FileFact::kLength) return match.size;
  return date_time_bits(fact == FileFact::kCreated ? match.created : match.modified);
}

std::string below_base(const Location& location, const std::string& path) {
  return path.substr(join_path(location.base, "").size());
}

Slot column_value(const FileColumn& column, const Binding& binding, const Match& match, const std::string& uri,
                  Arena& arena) {
  Slot slot;
  const auto word = [&column](uint64_t bits) { return Slot{{bits, column.column.nullable, 0}}; };
  switch (column.kind) {
    case FileColumnKind::kLength: return word(fact_of(match, FileFact::kLength));
    case FileColumnKind::kCreated: return word(fact_of(match, FileFact::kCreated));
    case FileColumnKind::kModified: return word(fact_of(match, FileFact::kModified));
    case FileColumnKind::kUri:
      if (convert_to_slot(column.column, uri, arena, slot)) return slot;
      break;
    case FileColumnKind::kVirtual:
      if (!binding.text && column.column.type == ScalarType::kDateTime) return word(binding.date()->bits);
      if (!binding.text) fail("the path of '", match.path, "' has no placeholder for the column ", column.column.name);
      if (convert_to_slot(column.column, *binding.text, arena, slot)) return slot;
      break;
  }
  fail("the name of '", match.path, "' is not valid UTF-8, so it cannot be the column ", column.column.name);
}

// Whether the script may want a file whose path starts as `bindings` say. Filters on columns that later steps bind are
// left out, except that a date which has its year is tried with every value of its other parts.
bool may_be_wanted(Worker& worker, const InputFiles& files, const Location& location, std::vector<Binding> bindings) {
  constexpr int32_t kEndOfPart[kDatePartCount] = {0, 13, 32, 24, 60, 60};
  constexpr uint64_t kMostDates = 1 << 20;
  if (files.keep == nullptr) return true;
  std::vector<Slot> values(bindings.size());
  std::vector<uint8_t> is_unknown(bindings.size());
  std::vector<size_t> dates;
  std::set<std::pair<size_t, DatePart>> open_parts;
  uint64_t tries = 1;
  for (size_t index = 0; index < bindings.size(); ++index) {
    const Column& column = files.columns[index].column;
    const Binding& binding = bindings[index];
    bool is_date = !binding.text && column.type == ScalarType::kDateTime && binding.parts[kYear] != Binding::kUnset;
    for (const PathPattern& step : location.steps) {
      for (const Placeholder& later : step.placeholders) {
        if (later.name != column.name || !(is_date = is_date && later.is_date_part())) continue;
        const DatePart part = date_part_of(later);
        if (binding.parts[part] != Binding::kUnset) continue;
        is_date = tries * kEndOfPart[part] <= kMostDates;
        if (is_date && open_parts.emplace(index, part).second) tries *= kEndOfPart[part];
      }
    }
    if (is_date) dates.push_back(index);
    is_unknown[index] =
        !is_date && !(binding.text && convert_to_slot(column, *binding.text, worker.lasting_arena, values[index]));
  }
  const auto set_date = [&](size_t index) {
    const std::optional<DateTime> date = bindings[index].date();
    if (date) values[index] = {{date->bits, files.columns[index].column.nullable, 0}};
    return date.has_value();
  };
  while (tries-- != 0) {
    for (uint64_t digits = tries; const auto& [index, part] : open_parts)
      bindings[index].parts[part] =
          static_cast<int32_t>(std::exchange(digits, digits / kEndOfPart[part]) % kEndOfPart[part]);
    if (std::ranges::all_of(dates, set_date) && files.keep(&worker, values.data(), is_unknown.data())) return true;
  }
  return false;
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
    std::erase_if(matches, [&](const Match& match) {
      if (!match.is_readable() && may_be_wanted(worker, files, location, match.bindings)) throw JobError(match.failure);
      return !match.is_readable();
    });
    if (matches.empty() && !location.has_placeholders()) {
      fail("there is no file '", path.view(), "' under '", location.base, "'", ambiguity);
    }
    if (matches.empty() && (!job.options().allow_empty || !ambiguity.empty())) {
      fail("the file set '", path.view(), "' matches no file under '", location.base, "'",
           ambiguity.empty() ? "; pass --allow-empty to read it as an empty rowset" : ambiguity);
    }
    if (found.empty()) found.reserve(matches.size());
    const bool has_uri = !matches.empty() && std::ranges::contains(columns, FileColumnKind::kUri, &FileColumn::kind);
    const std::string uri_base = has_uri && location.store == nullptr ? real_path(location.base) : location.base;
    for (Match& match : matches) {
      const std::string uri = has_uri ? join_path(uri_base, below_base(location, match.path)) : "";
      std::vector<Slot> values;
      for (size_t index = 0; index < columns.size(); ++index) {
        values.push_back(column_value(columns[index], match.bindings[index], match, uri, worker.lasting_arena));
      }
      const bool is_kept = files.keep == nullptr || files.keep(&worker, values.data(), nullptr);
      job.file_tally().add_file(match.path, match.size, is_kept);
      if (!is_kept) continue;
      found.push_back({std::move(match.path), match.size, match.inode, std::move(values)});
      found.back().written_at = match.modified.tv_sec * 1'000'000'000 + match.modified.tv_nsec;
      if (location.store == nullptr) continue;
      if (scan == nullptr) scan = usql_network()->begin_scan(job.options());
      found.back().scan = scan;
      found.back().number =
          scan->add(*location.store, {below_base(location, found.back().path), match.size, std::move(match.version)});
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
  for (const Match& match : matches) {
    if (!match.is_readable()) throw JobError(match.failure);
  }
  if (matches.empty()) return false;
  if (fact != FileFact::kExists) *value = static_cast<int64_t>(fact_of(matches.front(), fact));
  return true;
}

}  // namespace usql::rt
