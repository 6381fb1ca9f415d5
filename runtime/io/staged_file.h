// An output's file before the commit, and the encoding of its bytes.
#pragma once

#include "runtime/io/compression.h"
#include "runtime/io/encoding.h"
#include "runtime/io/store.h"
#include "runtime/job/job.h"

namespace usql::rt {

// A hidden file or an upload; or neither, in a task of a cluster, which leaves its pieces to the committer.
struct StagedFile {
  static StagedFile make(Job& job, const Location& location, const std::string& target);

  // The hidden file.
  File open(int flags) const;

  std::string target;
  std::string path;
  Upload* upload = nullptr;
};

// Transcodes, then compresses.
class Encoder {
 public:
  explicit Encoder(Encoding encoding) : converter_(encoding.open()) {}

  // The result is `text` itself or lies in `out`.
  std::string_view encode(std::string_view text, const std::string& target, std::string& out);

 private:
  std::unique_ptr<Converter> converter_;
  Compression compression_ = Compression::kNone;
  std::unique_ptr<Compressor> compressor_;
  std::string scratch_;
};

}  // namespace usql::rt
