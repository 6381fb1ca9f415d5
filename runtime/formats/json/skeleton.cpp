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

// Each of these returns the size of a scalar at the start of `text`, or 0.

USQL_INLINE inline size_t read_string(String text, Node& node) {
  const char* data = text.data + 1;
  const auto stops = [data](size_t offset) {
    return block::equal(data + offset, '"') | block::equal(data + offset, '\\') | block::below(data + offset, ' ');
  };
  size_t size = block::scan(text.size - 1, stops);
  if (data[size] < 0) [[unlikely]] {
    size = block::scan(text.size - 1, [&](size_t offset) { return stops(offset) & ~block::below(data + offset, 0); });
    if (valid_utf8_prefix({data, size}) != size) return 0;
  }
  node.kind = Node::kString;
  node.text = {data, size};
  return data[size] == '"' ? size + 2 : 0;
}

USQL_INLINE inline size_t read_number(String text, Node& node) {
  const auto first = static_cast<unsigned>(text.data[0] == '-');
  const uint32_t digits = ~block::below(text.data, '0') & block::below(text.data, '9' + 1);
  const auto whole = static_cast<unsigned>(std::countr_one(digits >> first));
  const size_t point = first + whole;
  if (whole == 0 || point + 1 >= block::kSize || (whole > 1 && text.data[first] == '0')) return 0;
  const auto places = static_cast<size_t>(text.data[point] == '.' ? std::countr_one(digits >> (point + 1)) : 0);
  node.kind = places == 0 ? Node::kInteger : Node::kReal;
  node.text = {text.data, places == 0 ? point : point + 1 + places};
  return node.text.size;
}

// If the scalar goes on, as with an exponent, the gap after it will not match.
USQL_INLINE inline size_t read_scalar(String text, Node& node) {
  if (text.data[0] == '"') return read_string(text, node);
  if (text.data[0] <= '9') return read_number(text, node);
  node.text = {};
  node.kind = text.data[0] == 'n' ? Node::kNull : text.data[0] == 't' ? Node::kTrue : Node::kFalse;
  const String word = node.kind == Node::kNull ? "null"_s : node.kind == Node::kTrue ? "true"_s : "false"_s;
  return starts_with(text, word) ? word.size : 0;
}

}  // namespace

size_t Skeleton::match(std::string_view text, std::vector<Node>& nodes) {
  const size_t before = nodes.size();
  size_t at = 0;
  size_t next = 0;
  for (const Gap& gap : gaps_) {
    if (at + gap.size > text.size() || !equal_bytes(text.data() + at, text_.data() + gap.offset, gap.size)) break;
    for (; next < gap.end_node; ++next)
      nodes.emplace_back(nodes_[next]).name_data = text.data() + at + name_offsets_[next];
    at += gap.size;
    if (&gap == &gaps_.back()) {
      misses_ = 0;
      return at;
    }
    const size_t size = at == text.size() ? 0 : read_scalar({text.data() + at, text.size() - at}, nodes.back());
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
    const size_t size = read_scalar({text.data() + at, text.size() - at}, node);
    begin = at += size;
    if (size == 0 || !ascii::is_one_of(text[at], " \t\r\n,]}")) return false;
  }
  // Blanks after the value belong to no value.
  at = text.find_last_of("]}") + 1;
  end_gap();
  nodes_.assign(nodes.begin(), nodes.end());
  text_.assign(text).append(kPadding, '\0');
  return true;
}

}  // namespace usql::rt::json
