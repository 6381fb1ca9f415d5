// Each thread keeps the libraries' contexts that are costly to make.
#include "runtime/formats/parquet/codecs.h"

#include <brotli/decode.h>
#include <brotli/encode.h>
#include <libdeflate.h>
#include <lz4.h>
#include <snappy.h>
#include <zstd.h>

#include "runtime/io/compression.h"

namespace usql::rt::parquet {
namespace {

// Brotli's default is a hundred times slower, for little gain.
constexpr int kBrotliQuality = 4;

template <auto kMake, auto kFree>
auto* thread_context() {
  thread_local const std::unique_ptr<std::remove_pointer_t<decltype(kMake())>, decltype(kFree)> context(kMake(), kFree);
  if (context == nullptr) throw std::bad_alloc();
  return context.get();
}

bool from_gzip(std::string_view bytes, char* out, size_t size) {
  auto* context = thread_context<libdeflate_alloc_decompressor, libdeflate_free_decompressor>();
  while (!bytes.empty()) {
    size_t taken = 0;
    size_t given = 0;
    if (libdeflate_gzip_decompress_ex(context, bytes.data(), bytes.size(), out, size, &taken, &given) !=
        LIBDEFLATE_SUCCESS)
      return false;
    bytes.remove_prefix(taken);
    out += given;
    size -= given;
  }
  return size == 0;
}

bool from_lz4(std::string_view bytes, char* out, size_t size) {
  return LZ4_decompress_safe(bytes.data(), out, static_cast<int>(bytes.size()), static_cast<int>(size)) ==
         static_cast<int>(size);
}

// Blocks, each after its two sizes in big-endian order.
bool from_hadoop_lz4(std::string_view bytes, char* out, size_t size) {
  while (bytes.size() >= 8) {
    const size_t given = std::byteswap(load<uint32_t>(bytes.data()));
    const size_t taken = std::byteswap(load<uint32_t>(bytes.data() + 4));
    if (taken > bytes.size() - 8 || given > size || !from_lz4(bytes.substr(8, taken), out, given)) return false;
    bytes.remove_prefix(8 + taken);
    out += given;
    size -= given;
  }
  return bytes.empty() && size == 0;
}

bool try_decompress(Codec codec, std::string_view bytes, char* out, size_t size) {
  size_t given = size;
  switch (codec) {
    case Codec::kSnappy:
      return snappy::GetUncompressedLength(bytes.data(), bytes.size(), &given) && given == size &&
             snappy::RawUncompress(bytes.data(), bytes.size(), out);
    case Codec::kGzip: return from_gzip(bytes, out, size);
    case Codec::kBrotli:
      return BrotliDecoderDecompress(bytes.size(), reinterpret_cast<const uint8_t*>(bytes.data()), &given,
                                     reinterpret_cast<uint8_t*>(out)) == BROTLI_DECODER_RESULT_SUCCESS &&
             given == size;
    // Some writers gave this name to bare blocks.
    case Codec::kHadoopLz4: return from_hadoop_lz4(bytes, out, size) || from_lz4(bytes, out, size);
    case Codec::kLz4: return from_lz4(bytes, out, size);
    case Codec::kZstd:
      return ZSTD_decompressDCtx(thread_context<ZSTD_createDCtx, ZSTD_freeDCtx>(), out, size, bytes.data(),
                                 bytes.size()) == size;
    default: fail("its compression is none of snappy, gzip, brotli, zstd and lz4");
  }
}

template <Compression kKind>
std::string_view compress_as_file(std::string_view bytes, std::string& scratch) {
  thread_local const std::unique_ptr<Compressor> compressor = make_compressor(kKind);
  compressor->compress(bytes, scratch);
  return scratch;
}

}  // namespace

void decompress_page(Codec codec, std::string_view bytes, char* out, size_t size) {
  if (size != 0 && !try_decompress(codec, bytes, out, size)) damaged("a page cannot be decompressed");
}

std::string_view compress_page(Codec codec, std::string_view bytes, std::string& scratch) {
  if (codec == Codec::kNone) return bytes;
  if (codec == Codec::kGzip) return compress_as_file<Compression::kGzip>(bytes, scratch);
  if (codec == Codec::kZstd) return compress_as_file<Compression::kZstd>(bytes, scratch);
  // Snappy has the largest bound of the three.
  size_t size = snappy::MaxCompressedLength(bytes.size());
  if (scratch.size() < size) scratch.resize(size);
  if (codec == Codec::kSnappy) {
    snappy::RawCompress(bytes.data(), bytes.size(), scratch.data(), &size);
  } else if (codec == Codec::kLz4) {
    size = LZ4_compress_default(bytes.data(), scratch.data(), static_cast<int>(bytes.size()), static_cast<int>(size));
  } else if (BrotliEncoderCompress(kBrotliQuality, BROTLI_DEFAULT_WINDOW, BROTLI_MODE_GENERIC, bytes.size(),
                                   reinterpret_cast<const uint8_t*>(bytes.data()), &size,
                                   reinterpret_cast<uint8_t*>(scratch.data())) == BROTLI_FALSE) {
    throw std::bad_alloc();
  }
  return {scratch.data(), size};
}

uint32_t page_checksum(std::string_view bytes) { return libdeflate_crc32(0, bytes.data(), bytes.size()); }

}  // namespace usql::rt::parquet
