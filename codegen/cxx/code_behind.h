// The user's C++: read for its signatures before the script is checked, and compiled with thunks afterwards.
#pragma once

#include <deque>
#include <map>
#include <memory>

#include "frontend/cxx/reader.h"
#include "runtime/profile/report.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace usql {

class CodeBehind {
 public:
  // With no sources it declares nothing, and costs nothing.
  CodeBehind(std::vector<std::string> source_paths, const std::vector<std::string>& include_folders,
             const std::string& cpu, bool sanitize = false);
  ~CodeBehind();

  // Prints Clang's errors and warnings, and returns whether there was no error. Throws if a file cannot be read.
  bool read();

  // Free functions, public static members, constants and enums. A function outside any namespace has an empty owner.
  // Where the result is a string or a container, the first parameter is an Arena. Members have no symbol.
  const cxx::Declarations& declarations() const { return declarations_.front(); }

  // After read(): reads one of some files that are not on disk, and gives what that adds to the declarations; null
  // after an error.
  const cxx::Declarations* add(const cxx::Texts& files, size_t source);

  // The symbol of a thunk for one of declarations().members. It takes only the first `parameter_count` of the
  // member's `parameters`, hidden ones included; C++ defaults fill the rest.
  std::string thunk_for(const cxx::Member& member, size_t parameter_count);

  // The user's code and the thunks, ready to inline. Null where there are no sources. Throws std::runtime_error if
  // they do not compile or link.
  std::unique_ptr<llvm::Module> compile(llvm::LLVMContext& context) const;

  bool has_writable_globals(const cxx::Member& member) const;

  // The sources that it was made with, and the user's own headers.
  std::vector<std::string> included_files() const;
  // All that has been read, as a profile lists it.
  const std::vector<rt::Report::Source>& listings() const { return listings_; }

 private:
  struct File;
  struct Origin;

  bool read_file(File unread);
  void list(const std::string& path, const std::string& text);
  void add_declarations(File& file);
  Origin& origin_of(const cxx::Member& member) const;

  std::vector<std::string> paths_;
  std::vector<std::string> flags_;
  bool sanitize_;
  std::vector<std::unique_ptr<File>> files_;
  std::vector<rt::Report::Source> listings_;
  std::map<std::string, std::string> listed_names_;  // By path, or by the name that #line gives.
  std::deque<cxx::Declarations> declarations_{1};
  std::vector<std::unique_ptr<Origin>> origins_;  // One for each member.
};

}  // namespace usql
