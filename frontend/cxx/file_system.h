// The files that Clang sees. libTooling takes them from its caller, and ignores the flag -ivfsoverlay.
#pragma once

#include <llvm/Support/VirtualFileSystem.h>

#include <algorithm>
#include <stdexcept>

#include "frontend/cxx/reader.h"

namespace usql::cxx {

// The machine's, as the overlay in `flags` shows them if there is one; and `texts` on top.
inline llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> file_system(const std::vector<std::string>& flags,
                                                                   const Texts& texts = {}) {
  llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> base = llvm::vfs::getRealFileSystem();
  if (const auto flag = std::ranges::find(flags, "-ivfsoverlay"); flag != flags.end()) {
    auto overlay = base->getBufferForFile(flag[1]);
    base = overlay ? llvm::vfs::getVFSFromYAML(std::move(*overlay), nullptr, flag[1]) : nullptr;
    if (!base) throw std::runtime_error("cannot read " + flag[1]);
  }
  const auto all = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(base);
  const auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  all->pushOverlay(memory);
  for (const auto& [path, text] : texts) memory->addFile(path, 0, llvm::MemoryBuffer::getMemBufferCopy(text));
  return all;
}

}  // namespace usql::cxx
