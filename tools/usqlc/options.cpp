// Declares the commands and their flags.
#include "tools/usqlc/options.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <optional>

#include "runtime/job/errors.h"

namespace usql {
namespace {

void add_repeated(CLI::App& command, const char* flag, const char* value_name, std::vector<std::string>& values,
                  const char* help) {
  command.add_option(flag, values, help)->type_name(value_name)->allow_extra_args(false)->take_all();
}

void add_catalog_flags(CLI::App& command, Options& options) {
  command
      .add_option("--data-root", options.data_root,
                  "What / means, and where the catalog is; default: the current folder")
      ->type_name("DIR");
  command.add_option("--database", options.database, "The database that names start in; default: master")
      ->type_name("NAME");
}

// Gives `list` and `show`.
std::array<CLI::App*, 2> add_catalog_commands(CLI::App& app, Options& options) {
  CLI::App* catalog = app.add_subcommand("catalog", "Say what the catalog holds")->require_subcommand(1);
  CLI::App* list = catalog->add_subcommand("list", "List every object");
  CLI::App* show = catalog->add_subcommand("show", "Print an object's definition");
  for (CLI::App* command : {list, show}) add_catalog_flags(*command, options);
  show->add_option("NAME", options.object_name, "As a script would write it")->type_name("")->required();
  show->add_flag("--files", options.lists_files, "Print only the paths of a table's Parquet files");
  return {list, show};
}

void add_build_flags(CLI::App& command, Options& options, std::vector<std::string>& parameters) {
  command.option_defaults()->take_last();
  command.add_option("SCRIPT", options.script, "The script; SCRIPT.cpp beside it is its code-behind")->type_name("");
  add_catalog_flags(command, options);
  add_repeated(command, "--param", "NAME=VALUE", parameters, "Sets DECLARE EXTERNAL @NAME; for build, its default");
  add_repeated(command, "--code", "FILE.cpp", options.code, "More C++ code-behind");
  add_repeated(command, "-I", "DIR", options.include_folders, "A folder of headers for the code-behind");
  add_repeated(command, "-L", "DIR", options.libraries.folders, "A folder of static libraries");
  add_repeated(command, "-l", "NAME", options.libraries.names, "Links libNAME.a into the job");
  command.add_option("--cpu", options.cpu, "The oldest processor to run on, or native; default: " USQL_DEFAULT_CPU)
      ->type_name("NAME");
  command.add_flag("--sanitize", options.sanitize, "Runs the code-behind under AddressSanitizer and UBSan");
  command.add_flag("--no-optimize", options.no_optimize)->group("");
}

// The job checks these, as it does every flag that is not listed here.
void add_submit_flags(CLI::App& command, Options& options) {
  const auto pass_on = [&](const std::string& flag, const char* value_name, const char* help) {
    const auto keep = [flag, &options](const CLI::results_t& values) {
      for (const std::string& value : values) options.job_arguments.push_back(flag + "=" + value);
      return true;
    };
    return command.add_option(flag, keep, help)->type_name(value_name)->take_all();
  };
  pass_on("--tasks", "N", "The tasks of each stage that has enough to do")->required();
  pass_on("--shared-dir", "DIR", "Where tasks exchange rows; default: the data root");
  pass_on("--sbatch", "OPTION", "Passes one option on, as in --sbatch=--time=30");
  const auto pass_flag = [&](const char* flag, const char* help) {
    command.add_flag_callback(flag, [flag, &options] { options.job_arguments.emplace_back(flag); }, help);
  };
  pass_flag("--detach", "Print the job's folder, and do not wait");
  pass_flag("--split-all", "Give every stage all the tasks, however few bytes it has");
  command.footer("The job's own flags, such as --memory and --profile, are passed on.");
  command.allow_extras();
}

// Nothing once help has been printed.
std::optional<Options> parse(int argc, char** argv) {
  Options options{.cpu = USQL_DEFAULT_CPU};
  std::vector<std::string> parameters;
  CLI::App app("Compiles a U-SQL script and its C++ code-behind to one native executable.", "usqlc");
  app.set_version_flag("--version", version());
  app.require_subcommand(0, 1);
  // In the order of Options::Command.
  const std::array commands{app.add_subcommand("run", "Compile (cached), then run; other flags go to the job"),
                            app.add_subcommand("build", "Write one self-contained executable"),
                            app.add_subcommand("check", "Report errors only; opens no data file"),
                            app.add_subcommand("explain", "Show the pipelines, and what was pruned and pushed down"),
                            app.add_subcommand("profile", "Show a profile's hot lines, or what changed between two"),
                            app.add_subcommand("submit", "As run, but on a Slurm cluster"),
                            app.add_subcommand("status", "Say how far a submitted job is, or how it ended"),
                            app.add_subcommand("cancel", "Stop a submitted job, and remove its folder")};
  const auto [run, build, check, explain, profile, submit, status, cancel] = commands;
  for (CLI::App* command : {run, build, check, explain, submit}) add_build_flags(*command, options, parameters);
  add_submit_flags(*submit, options);
  for (CLI::App* command : {status, cancel})
    command->add_option("FOLDER", options.job_folder, "What submit printed")->type_name("")->required();
  build->add_option("-o,--output", options.output, "The executable")->type_name("JOB")->required();
  build->add_flag("--emit-llvm", options.emit_llvm, "Write the optimised IR instead; -o - prints it");
  build->add_option("--depfile", options.depfile, "Also write what the job was built from, as a rule for Make or Ninja")
      ->type_name("FILE");
  build->add_option("--inputs-list", options.inputs_list)->group("");
  check->add_flag("--syntax-only", options.syntax_only, "Stop after parsing");
  explain->add_flag("--html", options.html, "Print a page that draws the graph");
  profile->add_option("REPORT.json", options.reports, "What a job's --profile wrote")->type_name("")->required();
  profile->add_option("-o,--output", options.output, "Merge the reports into one .json or .html file instead")
      ->type_name("FILE");
  const auto [list, show] = add_catalog_commands(app, options);
  run->allow_extras()->set_help_flag();
  const CLI::Option* job_help =
      run->add_flag("-h,--help")->description("This text, or after SCRIPT, the job's flags and parameters");

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  if (list->parsed() || show->parsed()) {
    options.command = list->parsed() ? Options::Command::kCatalogList : Options::Command::kCatalogShow;
    return options;
  }
  const auto* chosen = std::ranges::find_if(commands, [](const CLI::App* command) { return command->parsed(); });
  if (chosen == commands.end())
    throw UsageError("give a command: run, build, check, explain, profile, submit, status, cancel or catalog");
  options.command = static_cast<Options::Command>(chosen - commands.begin());
  if (*chosen == profile || *chosen == status || *chosen == cancel) return options;
  if (*job_help && options.script.empty()) {
    std::cout << app.help();
    return std::nullopt;
  }
  if (const std::string fault = CLI::ExistingFile(options.script); !fault.empty()) {
    throw UsageError(options.script.empty() ? "give a script" : "there is no script '" + options.script + "'");
  }

  for (std::string& word : (*chosen)->remaining()) options.job_arguments.push_back(std::move(word));
  if (*chosen == submit) options.job_arguments.emplace_back("--submit");
  if (*job_help) options.job_arguments.emplace_back("--help");
  for (const std::string& parameter : parameters) {
    const size_t equals = parameter.find('=');
    if (equals == 0 || equals == std::string::npos)
      throw UsageError("--param takes NAME=VALUE, not '" + parameter + "'");
    options.parameters[parameter.substr(0, equals)] = parameter.substr(equals + 1);
  }
  return options;
}

}  // namespace

std::vector<std::string> Options::build_arguments() const {
  std::vector<std::string> words{
      script.starts_with('-') ? "./" + script : script, "--data-root", data_root, "--database", database, "--cpu", cpu};
  const auto add = [&](const char* flag, const std::vector<std::string>& values) {
    for (const std::string& value : values) words.insert(words.end(), {flag, value});
  };
  add("--code", code);
  add("-I", include_folders);
  add("-L", libraries.folders);
  add("-l", libraries.names);
  if (sanitize) words.emplace_back("--sanitize");
  if (no_optimize) words.emplace_back("--no-optimize");
  return words;
}

std::vector<std::string> Options::parameter_arguments() const {
  std::vector<std::string> words;
  for (const auto& [name, value] : parameters) words.insert(words.end(), {"--param", name + "=" + value});
  return words;
}

std::string version() { return "usqlc " USQL_VERSION; }

int with_options(int argc, char** argv, const std::function<int(const Options&)>& body) {
  try {
    const std::optional<Options> options = parse(argc, argv);
    return options ? body(*options) : 0;
  } catch (const UsageError& error) {
    std::cerr << "usqlc: error: " << error.what() << "\nTry 'usqlc --help'.\n";
    return kWrongUsage;
  } catch (const rt::JobError& error) {
    std::cerr << error.what() << "\n";
    return kScriptAtFault;
  } catch (const std::exception& error) {
    std::cerr << "usqlc: error: " << error.what() << "\n";
    return kScriptAtFault;
  }
}

}  // namespace usql
