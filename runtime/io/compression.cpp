// zlib inflates, since it can stream; libdeflate deflates, since it is quicker.
#include "runtime/io/compression.h"

#define ZLIB_CONST
#include <libdeflate.h>
#include <zlib.h>
#include <zstd.h>

#include "runtime/job/errors.h"
#include "stdlib/text/ascii.h"

namespace usql::rt {
namespace {

constexpr size_t kStepSize = size_t{128} << 10;
constexpr int kGzipLevel = 4;

template <class Handle>
Handle* allocated(Handle* handle) {
  if (handle == nullptr) throw std::bad_alloc();
  return handle;
}

class Decompressor : public ByteStream {
 public:
  Decompressor(std::unique_ptr<ByteStream> source, std::string path, const char* format)
      : source_(std::move(source)), path_(std::move(path)), format_(format) {}

  bool read(std::string& out) final {
    while (pending_.empty() && has_source_) {
      block_.clear();
      has_source_ = source_->read(block_);
      pending_ = block_;
    }
    if (pending_.empty() && is_between_members_) return false;
    const bool is_starved = pending_.empty();
    const size_t before = out.size();
    out.resize(before + kStepSize);
    out.resize(before + step(out.data() + before));
    if (is_starved && out.size() == before && !is_between_members_) refuse("it is cut short");
    return true;
  }

 protected:
  // Takes from `pending_`, writes up to kStepSize bytes, and returns their count.
  virtual size_t step(char* out) = 0;

  [[noreturn]] void refuse(std::string_view cause) const {
    throw JobError(concat(printable(path_), ": error: the name says ", format_, ", but the file is not valid ", format_,
                          ": ", cause));
  }

  std::string_view pending_;
  bool is_between_members_ = true;

 private:
  std::unique_ptr<ByteStream> source_;
  std::string path_;
  const char* format_;
  std::string block_;
  bool has_source_ = true;
};

class GzipReader final : public Decompressor {
 public:
  GzipReader(std::unique_ptr<ByteStream> source, std::string path)
      : Decompressor(std::move(source), std::move(path), "gzip") {
    constexpr int kGzipHeader = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipHeader) != Z_OK) throw std::bad_alloc();
  }
  ~GzipReader() override { inflateEnd(&stream_); }

 private:
  size_t step(char* out) override {
    // Archives on block devices are padded with zeros after their last member.
    if (is_between_members_ && has_member_)
      pending_.remove_prefix(std::min(pending_.find_first_not_of('\0'), pending_.size()));
    if (is_between_members_ && pending_.empty()) return 0;
    stream_.next_in = reinterpret_cast<const Bytef*>(pending_.data());
    stream_.avail_in = static_cast<uInt>(pending_.size());
    stream_.next_out = reinterpret_cast<Bytef*>(out);
    stream_.avail_out = kStepSize;
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      refuse(stream_.msg != nullptr ? stream_.msg : zError(status));
    }
    pending_.remove_prefix(pending_.size() - stream_.avail_in);
    has_member_ = true;
    is_between_members_ = status == Z_STREAM_END;
    if (is_between_members_) inflateReset(&stream_);
    return kStepSize - stream_.avail_out;
  }

  z_stream stream_{};
  bool has_member_ = false;
};

class ZstdReader final : public Decompressor {
 public:
  ZstdReader(std::unique_ptr<ByteStream> source, std::string path)
      : Decompressor(std::move(source), std::move(path), "zstd") {}
  ~ZstdReader() override { ZSTD_freeDCtx(context_); }

 private:
  size_t step(char* out) override {
    ZSTD_inBuffer input{pending_.data(), pending_.size(), 0};
    ZSTD_outBuffer output{out, kStepSize, 0};
    const size_t status = ZSTD_decompressStream(context_, &output, &input);
    if (ZSTD_isError(status) != 0) refuse(ZSTD_getErrorName(status));
    pending_.remove_prefix(input.pos);
    is_between_members_ = status == 0;
    return output.pos;
  }

  ZSTD_DCtx* context_ = allocated(ZSTD_createDCtx());
};

class GzipWriter final : public Compressor {
 public:
  ~GzipWriter() override { libdeflate_free_compressor(context_); }

  void compress(std::string_view bytes, std::string& out) override {
    out.resize(libdeflate_gzip_compress_bound(context_, bytes.size()));
    out.resize(libdeflate_gzip_compress(context_, bytes.data(), bytes.size(), out.data(), out.size()));
    if (out.empty()) fail("gzip compression failed");
  }

 private:
  libdeflate_compressor* context_ = allocated(libdeflate_alloc_compressor(kGzipLevel));
};

class ZstdWriter final : public Compressor {
 public:
  ZstdWriter() { ZSTD_CCtx_setParameter(context_, ZSTD_c_checksumFlag, 1); }
  ~ZstdWriter() override { ZSTD_freeCCtx(context_); }

  void compress(std::string_view bytes, std::string& out) override {
    out.resize(ZSTD_compressBound(bytes.size()));
    const size_t size = ZSTD_compress2(context_, out.data(), out.size(), bytes.data(), bytes.size());
    if (ZSTD_isError(size) != 0) fail("zstd compression failed: ", ZSTD_getErrorName(size));
    out.resize(size);
  }

 private:
  ZSTD_CCtx* context_ = allocated(ZSTD_createCCtx());
};

}  // namespace

Compression compression_of(std::string_view path) {
  const std::string_view ending = path.substr(std::min(path.rfind('.'), path.size()));
  if (ascii::equal_ignoring_case(ending, ".gz")) return Compression::kGzip;
  return ascii::equal_ignoring_case(ending, ".zst") ? Compression::kZstd : Compression::kNone;
}

std::unique_ptr<ByteStream> decompress(std::unique_ptr<ByteStream> source, Compression compression, std::string path) {
  if (compression == Compression::kGzip) return std::make_unique<GzipReader>(std::move(source), std::move(path));
  if (compression == Compression::kZstd) return std::make_unique<ZstdReader>(std::move(source), std::move(path));
  return source;
}

std::unique_ptr<Compressor> make_compressor(Compression compression) {
  if (compression == Compression::kGzip) return std::make_unique<GzipWriter>();
  if (compression == Compression::kZstd) return std::make_unique<ZstdWriter>();
  return nullptr;
}

}  // namespace usql::rt
