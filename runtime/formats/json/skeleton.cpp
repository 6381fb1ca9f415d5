#include "runtime/formats/json/skeleton.h"

#include <bit>

#include "runtime/io/utf8.h"
#include "stdlib/text/ascii.h"
#include "stdlib/text/bytes.h"

namespace usql::rt::json {
namespace {

constexpr size_t kLongestText = size_t{16} << 10;
// One odd value does not displace a skeleton.
constexpr uint64_t kLeastMisses = 2;

// Each of these returns the size of a scalar at the start of `text`, or 0. That may pass its end, within the padding.
// The next scalar waits for that size, so it is found in few steps, and checked apart.

USQL_INLINE inline size_t read_string(String text, bool is_utf8, Node& node) {
  const char* data = text.data + 1;
  size_t size = 0;
  for (uint32_t quotes = 0; quotes == 0;) {
    if (size >= text.size) return 0;
    const block::AlignedBytes bytes = *block::at(data + size);
    quotes = block::mask(bytes == '"');
    const uint32_t inside = ~quotes & (quotes - 1);
    if ((block::mask((bytes == '\\') | ((bytes & ~0x1F) == 0)) & inside) != 0) return 0;
    size += static_cast<size_t>(std::countr_zero(quotes));
  }
  if (!is_utf8 && !is_ascii({data, size}) && valid_utf8_prefix({data, size}) != size) return 0;
  node.kind = Node::kString;
  node.text = {data, size};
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
USQL_INLINE inline size_t read_scalar(String text, bool is_utf8, Node& node) {
  if (text.data[0] == '"') return read_string(text, is_utf8, node);
  if (text.data[0] <= '9') return read_number(text, node);
  node.text = {};
  node.kind = text.data[0] == 'n' ? Node::kNull : text.data[0] == 't' ? Node::kTrue : Node::kFalse;
  const String word = node.kind == Node::kNull ? "null"_s : node.kind == Node::kTrue ? "true"_s : "false"_s;
  return starts_with(text, word) ? word.size : 0;
}

}  // namespace

size_t Skeleton::match(std::string_view text, bool is_utf8, std::vector<Node>& nodes) {
  if (gaps_.empty()) return 0;
  const size_t before = nodes.size();
  nodes.insert(nodes.end(), nodes_.begin(), nodes_.end());
  Node* const own = nodes.data() + before;
  const char* at = text.data();
  const char* const end = at + text.size();
  const char* const expected = text_.data();
  const uint32_t* const name_offsets = name_offsets_.data();
  size_t next = 0;
  for (const Gap *gap = gaps_.data(), *last = &gaps_.back();; ++gap) {
    const auto [offset, gap_size, end_node] = *gap;
    if (at + gap_size > end || !equal_bytes(at, expected + offset, gap_size)) break;
#pragma clang loop unroll(disable) vectorize(disable)
    for (; next < end_node; ++next) own[next].name_data = at + name_offsets[next];
    at += gap_size;
    if (gap == last) {
      misses_ = 0;
      return static_cast<size_t>(at - text.data());
    }
    const size_t size = at == end ? 0 : read_scalar({at, static_cast<size_t>(end - at)}, is_utf8, own[next - 1]);
    if (size == 0) break;
    at += size;
  }
  nodes.resize(before);
  return 0;
}

void Skeleton::offer(std::string_view text, std::span<const Node> nodes) {
  // Where no two values are alike, learning soon becomes rare.
  if (++misses_ < kLeastMisses || !std::has_single_bit(misses_)) return;
  if (text.size() > kLongestText || !nodes.front().is_container() || !learn(text, nodes)) gaps_.clear();
}

bool Skeleton::learn(std::string_view text, std::span<const Node> nodes) {
  gaps_.clear();
  name_offsets_.clear();
  size_t begin = 0;
  size_t at = 0;
  const auto end_gap = [&] {
    gaps_.push_back(
        {static_cast<uint32_t>(begin), static_cast<uint32_t>(at - begin), static_cast<uint32_t>(name_offsets_.size())});
  };
  for (Node node : nodes) {
    size_t name = begin;
    if (node.parent != 0 && nodes[name_offsets_.size() - node.parent].kind == Node::kObject) {
      // A name with an escape lies elsewhere.
      name = reinterpret_cast<uintptr_t>(node.name_data) - reinterpret_cast<uintptr_t>(text.data());
      if (name >= text.size()) return false;
      at = name + node.name_size + 1;
    }
    name_offsets_.push_back(static_cast<uint32_t>(name - begin));
    if (node.is_container()) continue;
    at = text.find_first_not_of(" \t\r\n:,[]{}", at);
    end_gap();
    const size_t size = read_scalar({text.data() + at, text.size() - at}, false, node);
    begin = at += size;
    if (size == 0 || at >= text.size() || !ascii::is_one_of(text[at], " \t\r\n,]}")) return false;
  }
  // Blanks after the value belong to no value.
  at = text.find_last_of("]}") + 1;
  end_gap();
  nodes_.assign(nodes.begin(), nodes.end());
  for (Node& node : nodes_) {
    if (node.kind == Node::kObject) node.text.size = ++shapes_;
  }
  text_.assign(text).append(kPadding, '\0');
  return true;
}

}  // namespace usql::rt::json
