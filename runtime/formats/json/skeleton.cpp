#include "runtime/formats/json/skeleton.h"

#include <array>
#include <bit>

#include "runtime/io/utf8.h"
#include "runtime/job/machine.h"
#include "stdlib/text/ascii.h"
#include "stdlib/text/builder.h"

namespace usql::rt::json {
namespace {

constexpr size_t kLongestText = size_t{16} << 10;
// More would not stay in cache, or would take longer to try than a parser does.
constexpr size_t kMostParts = 4096;
constexpr size_t kMostText = size_t{256} << 10;
constexpr size_t kMostAlternatives = 12;

// The unit that `text` starts with, as \uXXXX; else a negative number.
int32_t escaped_unit(std::string_view text) {
  return text.size() >= 6 && text.starts_with("\\u") ? ascii::read_code(text.substr(2, 4), 16) : -1;
}

// Returns the size of the escape with which `text` starts, or 0.
size_t append_escaped(TextBuilder& out, std::string_view text) {
  static constexpr auto kMeanings = [] {
    std::array<char, 256> meanings{};
    for (size_t i = 0; i < 8; ++i) meanings[static_cast<uint8_t>("\"\\/bfnrt"[i])] = "\"\\/\b\f\n\r\t"[i];
    return meanings;
  }();
  if (text.size() < 2) return 0;
  if (const char meaning = kMeanings[static_cast<uint8_t>(text[1])]) return out.append(meaning), 2;
  const int32_t unit = escaped_unit(text);
  if (unit < 0 || is_low_surrogate(unit)) return 0;
  if (!is_surrogate(unit)) return out.append_code(unit), 6;
  const int32_t low = escaped_unit(text.substr(6));
  return low >= 0 && is_low_surrogate(low) ? (out.append_code(join_surrogates(unit, low)), 12) : 0;
}

// The quotes, backslashes and control characters in a block.
USQL_INLINE inline uint32_t specials_at(const char* data) {
  const block::AlignedBytes bytes = *block::at(data);
  return block::mask((bytes == '"') | (bytes == '\\') | ((bytes & ~0x1F) == 0));
}

// Returns the size of a string's content as it is written.
[[gnu::noinline]] size_t read_escapes(String text, Arena& arena, String& value) {
  TextBuilder out(arena);
  size_t at = 0;
  for (size_t escape = 1; escape != 0; at += escape) {
    const size_t plain = block::scan(text.size - at, [&](size_t more) { return specials_at(text.data + at + more); });
    if (at + plain >= text.size) return text.size;
    out.advance(copy_padded(out.room(plain), text.data + at, plain));
    at += plain;
    escape = text.data[at] == '\\' ? append_escaped(out, text.view().substr(at)) : 0;
  }
  value = out.finish();
  return at;
}

// Each of these returns the size of a scalar at the start of `text`, or 0. That may pass its end, within the padding.
// The next scalar waits for that size, so it is found in few steps, and checked apart.

USQL_INLINE inline size_t read_string(String text, bool is_utf8, Arena& arena, Node& node) {
  text = slice(text, 1);
  size_t size = 0;
  uint32_t others = 0;
  for (uint32_t quotes = 0; quotes == 0; size += static_cast<size_t>(std::countr_zero(quotes))) {
    if (size >= text.size) return 0;
    quotes = block::equal(text.data + size, '"');
    others |= specials_at(text.data + size) & ~quotes & (quotes - 1);
  }
  node.kind = Node::kString;
  node.text = {text.data, size};
  if (others != 0) [[unlikely]] {
    String value;
    size = read_escapes(text, arena, value);
    if (size >= text.size || text.data[size] != '"') return 0;
    node.text = value;
  }
  if (!is_utf8 && !is_ascii({text.data, size}) && valid_utf8_prefix({text.data, size}) != size) return 0;
  return size + 2;
}

USQL_INLINE inline size_t read_number(String text, Node& node) {
  const block::AlignedBytes bytes = *block::at(text.data);
  const auto size = static_cast<uint32_t>(std::countr_one(block::mask((bytes >= '-') & (bytes <= '9'))));
  const auto first = static_cast<uint32_t>(text.data[0] == '-');
  // One bit for each character after the sign that is no digit, and for the end.
  const uint64_t others = ((block::mask(bytes < '0') & block::first(size)) | uint64_t{1} << size) >> first;
  const auto point = first + static_cast<uint32_t>(std::countr_zero(others));
  const bool is_real =
      point + 1 < size && text.data[point] == '.' && (others & (others - 1)) << first == uint64_t{1} << size;
  if (point == first || size == block::kSize || (point > first + 1 && text.data[first] == '0') ||
      (point != size && !is_real))
    return 0;
  node.kind = is_real ? Node::kReal : Node::kInteger;
  node.text = {text.data, size};
  return size;
}

// If the scalar goes on, as with an exponent, the gap after it will not match.
USQL_INLINE inline size_t read_scalar(String text, bool is_utf8, Arena& arena, Node& node) {
  if (text.data[0] == '"') return read_string(text, is_utf8, arena, node);
  if (text.data[0] <= '9') return read_number(text, node);
  node.text = {};
  node.kind = text.data[0] == 'n' ? Node::kNull : text.data[0] == 't' ? Node::kTrue : Node::kFalse;
  const String word = node.kind == Node::kNull ? "null"_s : node.kind == Node::kTrue ? "true"_s : "false"_s;
  return starts_with(text, word) ? word.size : 0;
}

}  // namespace

USQL_INLINE inline size_t Skeletons::walk(std::string_view text, bool is_utf8, NodeList& nodes, Arena& arena) {
  Node* const root = nodes.reserve(most_nodes_);
  Node* out = root;
  const char* at = text.data();
  const char* const end = at + text.size();
  const char* const expected = text_.data();
  const Gap* const gaps = gaps_.data();
  const Part* const parts = parts_.data();
  for (const Gap* gap = gaps;;) {
    const char* const after = at + gap->size;
    if (after <= end && equal_bytes(at, expected + gap->offset, gap->size)) [[likely]] {
      Node* opened = out;
#pragma clang loop unroll(disable) vectorize(disable)
      for (const Part& part : std::span(parts + gap->first_part, parts + gap->end_part))
        (*opened++ = part.node).name_data = at + part.name_offset;
      if (gap->next == 0) {
        for (const Closing& closing : std::span(closings_).first(gap->end_closing).subspan(gap->first_closing)) {
          root[closing.node].size = closing.size;
          root[closing.node].text.size = closing.shape;
        }
        nodes.size += static_cast<size_t>(opened - root);
        excess_misses_ -= excess_misses_ != 0;
        return static_cast<size_t>(after - text.data());
      }
      const size_t size =
          after == end ? 0 : read_scalar({after, static_cast<size_t>(end - after)}, is_utf8, arena, opened[-1]);
      if (size != 0) [[likely]] {
        std::tie(out, at, gap) = std::tuple(opened, after + size, gaps + gap->next);
        continue;
      }
    }
    if (gap->other == 0) return 0;
    gap = gaps + gap->other;
  }
}

size_t Skeletons::match(std::string_view text, bool is_utf8, NodeList& nodes, Arena& arena) {
  if (gaps_.empty()) return 0;
  return with_best_instructions([&]() USQL_INLINE_LAMBDA { return walk(text, is_utf8, nodes, arena); });
}

void Skeletons::offer(std::string_view text, std::span<const Node> nodes, Arena& arena) {
  if (++excess_misses_ == patience_) {
    Skeletons fresh;
    fresh.shapes_ = shapes_;
    fresh.patience_ = 2 * patience_;
    *this = std::move(fresh);
  }
  // Where no two values are alike, learning soon becomes rare.
  if (!std::has_single_bit(++vain_offers_) || text.size() > kLongestText || !nodes.front().is_container()) return;
  Skeleton skeleton;
  if (find_gaps(text, nodes, arena, skeleton) && learn(text, skeleton)) vain_offers_ = 0;
}

bool Skeletons::find_gaps(std::string_view text, std::span<const Node> nodes, Arena& arena, Skeleton& found) {
  std::vector<Part>& parts = found.parts;
  size_t begin = 0;
  size_t at = 0;
  const auto end_gap = [&] {
    found.gaps.push_back({static_cast<uint32_t>(begin), static_cast<uint32_t>(at - begin),
                          found.gaps.empty() ? 0 : found.gaps.back().end_part,
                          static_cast<uint32_t>(found.parts.size())});
  };
  for (Node node : nodes) {
    size_t name = begin;
    if (node.parent != 0 && nodes[parts.size() - node.parent].kind == Node::kObject) {
      // A name with an escape lies elsewhere.
      name = reinterpret_cast<uintptr_t>(node.name_data) - reinterpret_cast<uintptr_t>(text.data());
      if (name >= text.size()) return false;
      at = name + node.name_size + 1;
    }
    parts.push_back({node, name - begin});
    if (node.is_container()) continue;
    at = text.find_first_not_of(" \t\r\n:,[]{}", at);
    end_gap();
    const size_t size = read_scalar({text.data() + at, text.size() - at}, false, arena, node);
    begin = at += size;
    if (size == 0 || at >= text.size() || !ascii::is_one_of(text[at], " \t\r\n,]}")) return false;
  }
  // Blanks after the value belong to no value.
  at = text.find_last_of("]}") + 1;
  end_gap();
  return true;
}

bool Skeletons::learn(std::string_view text, const Skeleton& skeleton) {
  if (parts_.size() + closings_.size() + skeleton.parts.size() > kMostParts || text_.size() > kMostText) return false;
  // Follows the tree to where this skeleton leaves it. Equal gaps at one place are both at the end, or neither is.
  auto own = skeleton.gaps.begin();
  for (size_t index = 0, tried = 1; !gaps_.empty();) {
    Gap& known = gaps_[index];
    if (std::string_view(text_).substr(known.offset, known.size) == text.substr(own->offset, own->size)) {
      if (++own == skeleton.gaps.end()) return false;
      std::tie(index, tried) = std::pair(known.next, 1);
    } else if (++tried > kMostAlternatives) {
      return false;
    } else if ((index = known.other) == 0) {
      known.other = static_cast<uint32_t>(gaps_.size());
      break;
    }
  }
  text_.resize(text_.size() - std::min(text_.size(), kPadding));
  for (; own != skeleton.gaps.end(); ++own) {
    const auto first_part = static_cast<uint32_t>(parts_.size());
    parts_.insert(parts_.end(), skeleton.parts.begin() + own->first_part, skeleton.parts.begin() + own->end_part);
    gaps_.push_back({static_cast<uint32_t>(text_.size()), own->size, first_part, static_cast<uint32_t>(parts_.size()),
                     0, static_cast<uint32_t>(gaps_.size() + 1)});
    text_ += text.substr(own->offset, own->size);
  }
  text_.append(kPadding, '\0');
  most_nodes_ = std::max(most_nodes_, skeleton.parts.size());
  Gap& last = gaps_.back();
  last.next = 0;
  last.first_closing = static_cast<uint32_t>(closings_.size());
  for (uint32_t index = 0; index < skeleton.parts.size(); ++index) {
    const Node& node = skeleton.parts[index].node;
    if (node.is_container()) closings_.push_back({index, node.size, ++shapes_});
  }
  last.end_closing = static_cast<uint32_t>(closings_.size());
  return true;
}

}  // namespace usql::rt::json
