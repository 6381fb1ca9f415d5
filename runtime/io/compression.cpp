// ISA-L inflates, since it can stream; libdeflate deflates, since it packs tighter.
#include "runtime/io/compression.h"

#include <igzip_lib.h>
#include <libdeflate.h>
#include <zstd.h>

#include <optional>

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
    isal_inflate_init(&state_);
    // Left to itself, ISA-L forgets the first part of a header that comes in two.
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
  }

 private:
  size_t step(char* out) override {
    if (is_between_members_) {
      // Archives on block devices are padded with zeros after their last member.
      if (has_member_) pending_.remove_prefix(std::min(pending_.find_first_not_of('\0'), pending_.size()));
      if (pending_.empty()) return 0;
      // ISA-L would wait for ten bytes to say so.
      if (pending_.front() != '\x1F') refuse("a header is wrong");
      isal_inflate_reset(&state_);
      header_.emplace();
      has_member_ = true;
    }
    state_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(pending_.data()));
    state_.avail_in = static_cast<uint32_t>(pending_.size());
    state_.next_out = reinterpret_cast<uint8_t*>(out);
    state_.avail_out = kStepSize;
    if (header_ && checked(isal_read_gzip_header(&state_, &*header_)) == ISAL_DECOMP_OK) header_.reset();
    if (!header_) checked(isal_inflate(&state_));
    pending_.remove_prefix(pending_.size() - state_.avail_in);
    is_between_members_ = state_.block_state == ISAL_BLOCK_FINISH;
    return kStepSize - state_.avail_out;
  }

  int checked(int status) const {
    if (status == ISAL_INCORRECT_CHECKSUM) refuse("it does not match its checksum");
    if (status < 0) refuse(header_ ? "a header is wrong" : "its data is damaged");
    return status;
  }

  inflate_state state_;
  std::optional<isal_gzip_header> header_;  // While it is being read.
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
