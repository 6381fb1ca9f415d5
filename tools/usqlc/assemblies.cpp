#include "tools/usqlc/assemblies.h"

#include "codegen/link/process.h"

namespace usql {

bool Assemblies::add(const std::string& name, const std::vector<catalog::Part>& files) {
  if (const auto known = is_sound_.find(name); known != is_sound_.end()) return known->second;
  std::string folder = std::filesystem::temp_directory_path() / "usqlc-assembly-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr)
    throw std::system_error(errno, std::generic_category(), "cannot make " + folder);
  folders_.push_back(folder);
  const auto path_of = [&](const catalog::Part& file) { return folder / std::filesystem::path(file.name).filename(); };
  for (const catalog::Part& file : files) {
    TemporaryFile written(path_of(file));
    written.write(file.value);
    written.rename_to(path_of(file));
  }
  bool is_sound = true;
  for (const catalog::Part& file : files) {
    if (&file != files.data() && !file.name.ends_with(".cpp")) continue;
    const cxx::Declarations* declarations = code_.add(path_of(file), name + "/" + file.name);
    if (declarations != nullptr) library_.add(*declarations);
    is_sound &= declarations != nullptr;
  }
  return is_sound_[name] = is_sound;
}

void Assemblies::remove_files() {
  std::error_code ignored;
  for (const std::string& folder : folders_) std::filesystem::remove_all(folder, ignored);
}

}  // namespace usql
