// gzip and zstd, chosen by the end of a file's name.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace usql::rt {

enum class Compression { kNone, kGzip, kZstd };

Compression compression_of(std::string_view path);

// Bytes that can only be read in order.
class ByteStream {
 public:
  virtual ~ByteStream() = default;
  // Appends some bytes, perhaps none, and returns false once there are no more.
  virtual bool read(std::string& out) = 0;
};

// Reads members or frames one after another as one stream. Damage is an error that names `path`.
std::unique_ptr<ByteStream> decompress(std::unique_ptr<ByteStream> source, Compression compression, std::string path);

// Each call gives a whole member or frame, so pieces are compressed in parallel and simply joined.
class Compressor {
 public:
  virtual ~Compressor() = default;
  virtual void compress(std::string_view bytes, std::string& out) = 0;
};

// Null for kNone.
std::unique_ptr<Compressor> make_compressor(Compression compression);

}  // namespace usql::rt
