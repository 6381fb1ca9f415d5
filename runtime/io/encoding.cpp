// The encodings that need no tables: UTF-16, UTF-32 and ASCII.
#include "runtime/io/encoding.h"

#include <algorithm>

#include "runtime/io/utf8.h"
#include "runtime/job/errors.h"
#include "stdlib/text/ascii.h"

namespace usql::rt {
namespace {

struct UnitForm {
  int32_t code_page;
  std::string_view name;
  size_t size;
  bool is_big_endian;
};

constexpr UnitForm kForms[] = {{kAsciiCodePage, "ASCII", 1, false},
                               {1200, "UTF-16", 2, false},
                               {1201, "big-endian UTF-16", 2, true},
                               {12000, "UTF-32", 4, false},
                               {12001, "big-endian UTF-32", 4, true}};

const UnitForm* find_form(int32_t code_page) {
  const UnitForm* form = std::ranges::find(kForms, code_page, &UnitForm::code_page);
  return form == std::end(kForms) ? nullptr : form;
}

class UnitConverter final : public Converter {
 public:
  explicit UnitConverter(const UnitForm& form) : form_(form) {}

  void decode(std::string_view bytes, bool is_last, std::string& out) override {
    held_ += bytes;
    size_t at = 0;
    for (; at + form_.size <= held_.size(); at += form_.size) {
      char32_t code = unit_at(at);
      if (form_.size == 2 && code >> 10 == 0xD800 >> 10) {
        if (at + 4 > held_.size()) break;
        if (const char32_t low = unit_at(at + 2); low >> 10 == 0xDC00 >> 10) {
          code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
          at += 2;
        }
      }
      can_hold(code) ? append_character(out, code) : out.push_back(kUndecodable);
    }
    held_.erase(0, at);
    if (is_last && !held_.empty()) out += kUndecodable;
  }

  void encode(std::string_view text, std::string& out) override {
    while (!text.empty()) {
      const auto [code, size] = first_character(text);
      if (size == 0 || !can_hold(code)) refuse_character(size == 0 ? 0xFFFD : code, form_.code_page);
      if (form_.size == 2 && code > 0xFFFF) {
        append_unit(0xD800 + ((code - 0x10000) >> 10), out);
        append_unit(0xDC00 + (code & 0x3FF), out);
      } else {
        append_unit(code, out);
      }
      text.remove_prefix(size);
    }
  }

 private:
  bool can_hold(char32_t code) const { return form_.size == 1 ? code < 0x80 : is_scalar_value(code); }
  size_t shift_of(size_t byte) const { return 8 * (form_.is_big_endian ? form_.size - 1 - byte : byte); }

  char32_t unit_at(size_t at) const {
    char32_t unit = 0;
    for (size_t byte = 0; byte < form_.size; ++byte)
      unit |= char32_t{static_cast<uint8_t>(held_[at + byte])} << shift_of(byte);
    return unit;
  }

  void append_unit(char32_t unit, std::string& out) const {
    for (size_t byte = 0; byte < form_.size; ++byte) out += static_cast<char>(unit >> shift_of(byte));
  }

  UnitForm form_;
  std::string held_;
};

std::unique_ptr<Converter> open_or_refuse(int32_t code_page) {
  std::unique_ptr<Converter> converter = open_unicode_converter(code_page);
  if (converter == nullptr) fail("this job was not built with ", encoding_name(code_page));
  return converter;
}

}  // namespace

std::string encoding_name(int32_t code_page) {
  if (const UnitForm* form = find_form(code_page)) return std::string(form->name);
  if (code_page == kUtf8CodePage) return "UTF-8";
  return concat(code_page >= 1250 && code_page <= 1258 ? "Windows-" : "code page ", code_page);
}

std::unique_ptr<Converter> open_unicode_converter(int32_t code_page) {
  const UnitForm* form = find_form(code_page);
  return form == nullptr ? nullptr : std::make_unique<UnitConverter>(*form);
}

void refuse_character(char32_t code, int32_t code_page) {
  std::string character;
  append_character(character, code);
  std::string number;
  for (char32_t rest = code; rest != 0 || number.size() < 4; rest >>= 4)
    number.insert(0, 1, ascii::hex_digit(rest, true));
  fail(encoding_name(code_page), " has no character '", character, "' (U+", number,
       "); replace it in the script, or write with encoding : Encoding.UTF8");
}

const Transcoder* usql_unicode_transcoder() {
  static constexpr Transcoder kTranscoder{open_or_refuse};
  return &kTranscoder;
}

}  // namespace usql::rt
