// Reports on disk. One appears by rename, so whoever merges reports never reads half of one.
#include <fcntl.h>
#include <unistd.h>

#include <random>

#include "runtime/io/file.h"
#include "runtime/job/errors.h"
#include "runtime/profile/report.h"

namespace usql::rt {

Report read_report(const std::string& path) {
  const std::string text = File::open(path, O_RDONLY).read_all();
  try {
    return parse_report(text);
  } catch (const std::runtime_error& error) {
    throw JobError(concat(printable(path), ": error: ", error.what()));
  }
}

void write_report(const Report& report, const std::string& path) {
  const std::string staged =
      join_path(parent_of(path), concat(kHiddenPrefix, "profile-", std::random_device()(), '-', getpid()));
  File file = File::try_create_output(staged);
  if (!file.is_open()) fail_on_file(path, "write");
  file.show_as(path);
  try {
    file.write(path.ends_with(".json") ? to_json(report) : to_html(report));
    if (std::rename(staged.c_str(), path.c_str()) != 0) fail_on_file(path, "write");
  } catch (...) {
    unlink(staged.c_str());
    throw;
  }
}

void merge_report_files(const std::vector<std::string>& json_paths, const std::string& path) {
  std::vector<Report> reports;
  for (const std::string& part : json_paths) reports.push_back(read_report(part));
  for (size_t i = 0; i < reports.size() && reports.size() > 1; ++i) name_lanes(reports[i], concat("run ", i + 1));
  write_report(merge_reports(std::move(reports)), path);
}

void check_report_path(std::string_view flag, const std::string& path) {
  if (!path.ends_with(".json") && !path.ends_with(".html"))
    throw UsageError(concat(flag, " takes a file that ends in .html or .json, not '", printable(path), "'"));
  if (is_folder(path) || !is_folder(parent_of(path)) || access(parent_of(path).c_str(), W_OK) != 0)
    throw UsageError(concat(flag, ": cannot write '", printable(path), "'"));
}

}  // namespace usql::rt
