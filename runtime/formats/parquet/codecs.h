// The compression of pages.
#pragma once

#include "runtime/formats/parquet/metadata.h"

namespace usql::rt::parquet {

// Throws unless `bytes` give exactly `size` bytes.
void decompress_page(Codec codec, std::string_view bytes, char* out, size_t size);
// The result is `bytes` itself or lies in `scratch`.
std::string_view compress_page(Codec codec, std::string_view bytes, std::string& scratch);

uint32_t page_checksum(std::string_view bytes);

}  // namespace usql::rt::parquet
