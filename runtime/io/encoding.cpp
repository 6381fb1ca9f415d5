// The encodings that need no tables: UTF-16, UTF-32 and ASCII.
#include "runtime/io/encoding.h"

#include <algorithm>
#include <bit>

#include "runtime/io/utf8.h"
#include "runtime/job/buffer.h"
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
                               {kUtf16CodePage, "UTF-16", 2, false},
                               {kBigUtf16CodePage, "big-endian UTF-16", 2, true},
                               {12000, "UTF-32", 4, false},
                               {12001, "big-endian UTF-32", 4, true}};

const UnitForm* find_form(int32_t code_page) {
  const UnitForm* form = std::ranges::find(kForms, code_page, &UnitForm::code_page);
  return form == std::end(kForms) ? nullptr : form;
}

template <class Unit>
class UnitConverter final : public Converter {
 public:
  explicit UnitConverter(const UnitForm& form) : form_(form) {}

  bool can_start_anywhere() const override { return true; }

  void decode(std::string_view bytes, bool is_last, std::string& out) override {
    std::string_view rest = held_.empty() ? bytes : std::string_view(held_ += bytes);
    char* next = room_.reserve(2 * rest.size());
    while (rest.size() >= sizeof(Unit)) {
      char32_t code = in_order(load<Unit>(rest.data()));
      size_t count = 1;
      if (code < 0x80 && rest.size() >= sizeof(Units)) {
        Units units;
        std::memcpy(&units, rest.data(), sizeof units);
        store(next, __builtin_convertvector(units >> low_byte_, Bytes));
        next += count = count_before((units & static_cast<Unit>(~(0x7FU << low_byte_))) != 0);
      } else {
        if (sizeof(Unit) == 2 && is_high_surrogate(code)) {
          if (rest.size() < 4) break;
          const char32_t low = in_order(load<Unit>(&rest[2]));
          if (is_low_surrogate(low)) std::tie(code, count) = std::pair(join_surrogates(code, low), 2);
        }
        next = can_hold(code) ? write_code(next, code) : std::fill_n(next, 1, kUndecodable);
      }
      rest.remove_prefix(count * sizeof(Unit));
    }
    out.append(room_.data(), static_cast<size_t>(next - room_.data()));
    held_ = std::string(rest);
    if (is_last && !held_.empty()) out += kUndecodable;
  }

  void encode(std::string_view text, std::string& out) override {
    char* next = room_.reserve(text.size() * sizeof(Unit));
    const auto put = [&](char32_t unit) {
      store(std::exchange(next, next + sizeof(Unit)), in_order(static_cast<Unit>(unit)));
    };
    while (!text.empty()) {
      auto [code, size] = first_character(text);
      if (size == 0 || !can_hold(code)) refuse_character(size == 0 ? 0xFFFD : code, form_.code_page);
      if (code < 0x80 && text.size() >= sizeof(Bytes)) {
        const auto bytes = load<Bytes>(text.data());
        const Units units = __builtin_convertvector(bytes, Units) << low_byte_;
        std::memcpy(next, &units, sizeof units);
        size = count_before(bytes >= 0x80);
        next += size * sizeof(Unit);
      } else if (sizeof(Unit) == 2 && code > 0xFFFF) {
        put(high_surrogate(code));
        put(low_surrogate(code));
      } else {
        put(code);
      }
      text.remove_prefix(size);
    }
    out.append(room_.data(), static_cast<size_t>(next - room_.data()));
  }

 private:
  // Runs of ASCII go so many characters at a time.
  static constexpr size_t kStep = 16;
  using Bytes = uint8_t __attribute__((ext_vector_type(kStep)));
  using Units = Unit __attribute__((ext_vector_type(kStep)));

  static size_t count_before(const auto& stops) {
    using Flags = bool __attribute__((ext_vector_type(kStep)));
    auto mask = __builtin_bit_cast(uint16_t, __builtin_convertvector(stops, Flags));
    if (mask == 0) [[likely]]
      return kStep;
    // Keeps that a branch, so that the next step need not wait for this one.
    asm volatile("" : "+r"(mask));
    return static_cast<size_t>(std::countr_zero(mask));
  }

  static bool can_hold(char32_t code) { return sizeof(Unit) == 1 ? code < 0x80 : is_scalar_value(code); }

  Unit in_order(Unit unit) const {
    return form_.is_big_endian ? static_cast<Unit>(std::byteswap<uint32_t>(unit) >> (32 - 8 * sizeof(Unit))) : unit;
  }

  UnitForm form_;
  // Where a unit has it, as it is stored.
  Unit low_byte_ = form_.is_big_endian ? 8 * (sizeof(Unit) - 1) : 0;
  std::string held_;
  Buffer<> room_;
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
  if (form == nullptr) return nullptr;
  if (form->size == 1) return std::make_unique<UnitConverter<uint8_t>>(*form);
  if (form->size == 2) return std::make_unique<UnitConverter<uint16_t>>(*form);
  return std::make_unique<UnitConverter<uint32_t>>(*form);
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
