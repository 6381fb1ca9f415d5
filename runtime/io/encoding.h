// Text encodings other than UTF-8.
#pragma once

#include <memory>
#include <string>

#include "runtime/abi/text.h"

namespace usql::rt {

inline constexpr int32_t kUtf8CodePage = 65001;
inline constexpr int32_t kUtf16CodePage = 1200;
inline constexpr int32_t kBigUtf16CodePage = 1201;
inline constexpr int32_t kAsciiCodePage = 20127;

// What a decoder gives for bytes that are no character. It is not UTF-8, so the scan reports it at its own line.
inline constexpr char kUndecodable = '\xFF';

class Converter {
 public:
  static constexpr size_t kLongestCharacter = 4;

  virtual ~Converter() = default;

  // Whether a new one, started at any multiple of kLongestCharacter, is in step once it has had so many bytes.
  virtual bool can_start_anywhere() const = 0;
  // Appends UTF-8. A character may be split between calls.
  virtual void decode(std::string_view bytes, bool is_last, std::string& out) = 0;
  // Appends whole characters, and throws for one that the encoding lacks.
  virtual void encode(std::string_view text, std::string& out) = 0;
};

struct Transcoder {
  // Throws for a code page that it does not know.
  std::unique_ptr<Converter> (*open)(int32_t code_page);
};

struct Encoding {
  const Transcoder* transcoder = nullptr;
  int32_t code_page = kUtf8CodePage;

  bool is_utf8() const { return transcoder == nullptr || code_page == kUtf8CodePage; }
  // Null for UTF-8.
  std::unique_ptr<Converter> open() const { return is_utf8() ? nullptr : transcoder->open(code_page); }
};

std::string encoding_name(int32_t code_page);

// Null unless the code page is UTF-16, UTF-32 or ASCII.
std::unique_ptr<Converter> open_unicode_converter(int32_t code_page);

[[noreturn]] void refuse_character(char32_t code, int32_t code_page);

}  // namespace usql::rt
