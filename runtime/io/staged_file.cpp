#include "runtime/io/staged_file.h"

#include <fcntl.h>

#include <filesystem>

namespace usql::rt {
namespace {

std::filesystem::path resolved(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
}

void refuse_profile_path(const std::vector<std::string>& profiles, const std::string& target) {
  const std::filesystem::path path = profiles.empty() ? "" : resolved(target);
  if (!path.empty() && std::ranges::contains(profiles, path, resolved))
    fail("both an output and --profile are written to '", target, "'");
}

}  // namespace

StagedFile StagedFile::make(Job& job, const Location& location, const std::string& target) {
  if (job.has_role(Role::Kind::kTask)) return {target};
  if (location.store == nullptr) {
    refuse_profile_path(job.options().profiles, target);
    return {target, job.commit().stage(target)};
  }
  return {target, "",
          &job.commit().stage(*location.store, target.substr(location.base.size() + 1), target, job.options())};
}

File StagedFile::open(int flags) const {
  File file = File::try_open(path, flags);
  if (!file.is_open()) fail_on_file(target, "write");
  file.show_as(target);
  return file;
}

std::string_view Encoder::encode(std::string_view text, const std::string& target, std::string& out) {
  const Compression compression = compression_of(target);
  if (converter_ != nullptr) {
    std::string& converted = compression == Compression::kNone ? out : scratch_;
    converted.clear();
    try {
      converter_->encode(text, converted);
    } catch (const std::runtime_error& error) {
      throw JobError(concat(printable(target), ": error: ", error.what()));
    }
    text = converted;
  }
  if (compression == Compression::kNone) return text;
  if (std::exchange(compression_, compression) != compression) compressor_ = make_compressor(compression);
  compressor_->compress(text, out);
  return out;
}

}  // namespace usql::rt
