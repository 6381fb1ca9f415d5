// Reads a job's flags and parameters.
#include "runtime/job/options.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>
#include <cstdio>
#include <span>

#include "runtime/cluster/slurm.h"
#include "runtime/formats/text/convert.h"
#include "runtime/io/file.h"
#include "runtime/job/errors.h"
#include "runtime/job/machine.h"
#include "runtime/profile/report.h"
#include "stdlib/text/ascii.h"

namespace usql::rt {

// The JSON that --describe prints. The compiler defines this.
extern "C" [[gnu::weak]] const char* usql_manifest();

namespace {

constexpr uint64_t kMostThreads = 1024;
constexpr uint32_t kMostTasks = 1000;
// What a worker needs for its buffers and partitions; a small budget on a large machine starts fewer workers.
constexpr uint64_t kMemoryPerThread = uint64_t{16} << 20;
constexpr uint64_t kLargestMorsel = uint64_t{64} << 20;

uint64_t parse_size(std::string_view flag, std::string_view text, uint64_t most) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  ascii::Cursor unit{text.substr(static_cast<size_t>(end - text.data()))};
  const size_t power = std::string_view("KMGT").find(ascii::to_upper(unit.peek()));
  if (power != std::string_view::npos) {
    number *= static_cast<double>(uint64_t{1024} << 10 * power);
    unit.next();
    unit.take('i');
  }
  unit.take_ignoring_case("B");
  if (error != std::errc{} || !unit.at_end() || !(number >= 1 && number <= static_cast<double>(most))) {
    throw UsageError(concat(flag, " takes a size such as 256M or 4G, not '", printable(text), "'"));
  }
  return static_cast<uint64_t>(number);
}

uint64_t parse_count(std::string_view flag, std::string_view text, uint64_t most) {
  uint64_t count = 0;
  if (std::from_chars(text.begin(), text.end(), count).ptr != text.end() || count - 1 >= most)
    throw UsageError(concat(flag, " takes a number from 1 to ", most, ", not '", printable(text), "'"));
  return count;
}

std::vector<Assignment> split_assignments(const std::vector<std::string>& words, std::string_view form) {
  std::vector<Assignment> assignments;
  for (const std::string& word : words) {
    const size_t equals = word.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw UsageError(concat("expected ", form, ", not '", printable(word), "'"));
    }
    assignments.push_back({word.substr(0, equals), word.substr(equals + 1)});
  }
  return assignments;
}

void require_folder(std::string_view flag, const std::string& path) {
  if (!is_folder(path)) throw UsageError(concat(flag, ": there is no folder '", printable(path), "'"));
}

std::string default_temp_dir(const std::string& data_root) {
  const char* chosen = std::getenv("TMPDIR");
  if (chosen != nullptr && is_folder(chosen)) return chosen;
  return is_folder("/tmp") ? "/tmp" : data_root;
}

std::span<const Parameter> parameters_of(const Program& program) {
  return {program.parameters, program.parameter_count};
}

std::string describe_script(const Program& program) {
  std::string text;
  for (const Parameter& parameter : parameters_of(program)) {
    if (text.empty()) text = "Parameters:\n";
    const char* fallback = parameter.built_value != nullptr ? parameter.built_value : parameter.default_text;
    text += concat("  ", parameter.column.name, ' ', type_name(parameter.column));
    text += fallback != nullptr && *fallback != '\0' ? concat(" = ", fallback, '\n') : "\n";
  }
  if (program.files_help == nullptr || *program.files_help == '\0') return text;
  return concat(text, text.empty() ? "" : "\n", "Files:\n", program.files_help);
}

void assign(const Parameter& parameter, std::string_view text, Arena& arena) {
  if (!convert_to_slot(parameter.column, text, arena, *parameter.value)) {
    throw UsageError(concat("--param ", parameter.column.name, ": '", printable(text), "' is not a valid ",
                            type_name(parameter.column)));
  }
  *parameter.given = true;
}

}  // namespace

std::optional<JobOptions> parse_options(int argc, char** argv, const Program& program) {
  JobOptions options;
  std::vector<std::string> parameters;
  std::vector<std::string> mounts;
  std::string threads;
  std::string tasks;
  std::string memory;
  std::string morsel_size;

  CLI::App app(concat("Runs ", program.script_name, ", compiled by usqlc."));
  app.option_defaults()->take_last();
  const auto add = [&app](const char* flag, const char* value_name, auto& value, const char* help) {
    return app.add_option(flag, value, help)->type_name(value_name);
  };
  const auto add_repeated = [&app](const char* flag, const char* value_name, auto& values, const char* help) {
    const auto keep = [&values](const CLI::results_t& words) { return values = words, true; };
    return app.add_option(flag, keep, help)->type_name(value_name)->take_all();
  };
  add("--data-root", "DIR", options.data_root, "What / means in the script; default: the current folder");
  add_repeated("--param", "NAME=VALUE", parameters, "Sets DECLARE EXTERNAL @NAME");
  add_repeated("--mount", "PREFIX=DIR", mounts, "Maps adl://acct/, wasb://box@acct/ or C:\\data to a folder");
  add("--threads", "N", threads, "Default: the processors that this process may use");
  add("--memory", "SIZE", memory, "Rows go to disk past this size, such as 256M or 4G");
  add("--temp-dir", "DIR", options.temp_dir, "Where they go; default: $TMPDIR or /tmp");
  app.add_flag("--allow-empty", options.allow_empty, "A file set that matches nothing is an empty rowset");
  add("--rejects", "FILE", options.rejects, "Keeps what silent : true drops or nulls, as CSV");
  add_repeated("--profile", "FILE", options.profiles,
               "Writes where the time went, as a page (.html) or as data (.json)");
  app.add_flag("--stats", options.stats, "Prints the time, rows and bytes of each pipeline");
  const CLI::Option* describe =
      app.add_flag("--describe")->description("Prints this job's parameters, inputs and outputs as JSON");
  CLI::Option* submit = app.add_flag("--submit")->description("Runs the job on a Slurm cluster");
  submit->needs(
      add("--tasks", "N", tasks, "With --submit: the tasks of each stage that has enough to do")->needs(submit));
  add("--shared-dir", "DIR", options.shared_dir, "Where tasks exchange rows; default: the data root")->needs(submit);
  add_repeated("--sbatch", "OPTION", options.sbatch_options, "Passes one option on, as in --sbatch=--time=30")
      ->needs(submit);
  app.add_flag("--detach", options.detach, "Prints the job's folder, and does not wait")->needs(submit);
  app.add_flag("--split-all", options.splits_all, "Gives every stage all the tasks, however few bytes it has")
      ->needs(submit);
  add("--morsel-size", "SIZE", morsel_size, "")->group("");
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    std::fputs(concat(app.help(), describe_script(program)).c_str(), stdout);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError(printable(error.what()));
  }

  if (*describe) {
    std::puts(usql_manifest != nullptr ? usql_manifest() : "{}");
    return std::nullopt;
  }
  if (*submit) {
    // Code-behind may spend any time on a row, and may keep state that a second stage in one process would see.
    options.splits_all |= program.has_code_behind != 0;
    options.tasks = static_cast<uint32_t>(parse_count("--tasks", tasks, kMostTasks));
    if (options.shared_dir.empty()) options.shared_dir = options.data_root;
    require_folder("--shared-dir", options.shared_dir);
    for (const std::string& word : options.sbatch_options) {
      if (const std::string fault = cluster::fault_of_option(word); !fault.empty())
        throw UsageError("--sbatch " + fault);
    }
  }
  options.parameters = split_assignments(parameters, "--param NAME=VALUE");
  options.mounts = split_assignments(mounts, "--mount PREFIX=DIR");
  require_folder("--data-root", options.data_root);
  for (const Assignment& mount : options.mounts) require_folder("--mount", mount.value);
  if (options.temp_dir.empty()) options.temp_dir = default_temp_dir(options.data_root);
  require_folder("--temp-dir", options.temp_dir);
  for (const std::string& path : options.profiles) check_report_path("--profile", path);
  if (!morsel_size.empty()) options.morsel_size = parse_size("--morsel-size", morsel_size, kLargestMorsel);

  const Allowance allowance = find_allowance();
  options.memory = memory.empty() ? allowance.memory / 4 * 3 : parse_size("--memory", memory, uint64_t{1} << 60);
  options.threads = std::clamp<uint64_t>(options.memory / kMemoryPerThread, 1, allowance.processors);
  if (!threads.empty()) options.threads = parse_count("--threads", threads, kMostThreads);
  if (program.single_worker != 0) options.threads = 1;
  return options;
}

void bind_parameters(const JobOptions& options, const Program& program, Arena& arena) {
  const auto declared = parameters_of(program);
  for (const Parameter& parameter : declared) {
    if (parameter.built_value != nullptr) assign(parameter, parameter.built_value, arena);
  }
  const auto bare = [](std::string_view name) { return name.substr(name.starts_with('@') ? 1 : 0); };
  for (const Assignment& given : options.parameters) {
    bool is_known = false;
    std::string names;
    for (const Parameter& parameter : declared) {
      names += concat(names.empty() ? "" : ", ", bare(parameter.column.name));
      if (bare(parameter.column.name) != bare(given.name)) continue;
      assign(parameter, given.value, arena);
      is_known = true;
    }
    if (!is_known) {
      throw UsageError(concat("--param ", printable(given.name), ": the script has no such parameter",
                              names.empty() ? "" : "; it has ", names));
    }
  }
}

}  // namespace usql::rt
