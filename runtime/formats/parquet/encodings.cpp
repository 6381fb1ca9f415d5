#include "runtime/formats/parquet/encodings.h"

#include "runtime/formats/parquet/kernels.h"
#include "stdlib/numbers/digits.h"

namespace usql::rt::parquet {
namespace {

// `bits` is at most 64.
uint64_t packed_at(const char* packed, uint64_t index, uint32_t bits) {
  const uint64_t start = index * bits;
  return static_cast<uint64_t>(load<UInt128>(packed + start / 8) >> start % 8 & ((UInt128{1} << bits) - 1));
}

template <class Number>
void write_packed(std::span<const Number> numbers, uint32_t bits, ByteWriter& out) {
  if (numbers.empty()) return;
  const size_t groups = (numbers.size() + kGroup - 1) / kGroup;
  out.varint(groups << 1 | 1);
  char* next = out.extend(groups * bits);
  const auto pack = [bits, &next](const Number* group) {
    uint64_t halves[2] = {};
    for (size_t i = 0; i < kGroup; ++i) halves[i / 4] |= uint64_t{group[i]} << i % 4 * bits;
    store(std::exchange(next, next + bits), UInt128{halves[1]} << 4 * bits | halves[0]);
  };
  for (; numbers.size() >= kGroup; numbers = numbers.subspan(kGroup)) pack(numbers.data());
  Number last[kGroup] = {};
  std::ranges::copy(numbers, last);
  if (!numbers.empty()) pack(last);
}

}  // namespace

RleDecoder::RleDecoder(std::string_view bytes, uint32_t bits) : bytes_(bytes), bits_(bits) {
  if (bits > 32) damaged("packed numbers are too wide");
}

void RleDecoder::next_run() {
  const uint64_t head = bytes_.varint();
  left_ = std::min<uint64_t>(head >> 1, UINT32_MAX);
  if (head % 2 == 0) {
    packed_ = nullptr;
    repeated_ = static_cast<uint32_t>(packed_at(bytes_.take((bits_ + 7) / 8), 0, (bits_ + 7) / 8 * 8));
    return;
  }
  // Some writers leave out the unused end of the last group.
  const uint64_t size = std::min<uint64_t>(left_ * bits_, bytes_.left());
  left_ = bits_ == 0 ? left_ * kGroup : size * kGroup / bits_;
  packed_ = bytes_.take(size);
  position_ = 0;
}

void RleDecoder::read(uint32_t* out, size_t count) {
  while (count != 0) {
    while (left_ == 0) next_run();
    size_t step = std::min<uint64_t>(count, left_);
    if (packed_ == nullptr) {
      std::fill_n(out, step, repeated_);
    } else if (position_ % kGroup != 0) {
      step = 1;
      *out = static_cast<uint32_t>(packed_at(packed_, position_, bits_));
    } else {
      usable_kernels().front().unpack(packed_ + position_ / kGroup * bits_, bits_, (step + kGroup - 1) / kGroup, out);
    }
    position_ += step;
    left_ -= step;
    out += step;
    count -= step;
  }
}

bool RleDecoder::skip_all(uint32_t value, size_t count) {
  while (left_ == 0) next_run();
  if (packed_ != nullptr || repeated_ != value || left_ < count) return false;
  left_ -= count;
  return true;
}

template <class Number>
void write_rle(std::span<const Number> numbers, uint32_t bits, ByteWriter& out) {
  // A shorter run saves too little to pay for the reader's branches.
  constexpr size_t kShortestRun = 3 * kGroup;
  const auto repeats = [&](size_t at, size_t count) {
    return at + count < numbers.size() && std::memcmp(&numbers[at], &numbers[at + 1], count * sizeof(Number)) == 0;
  };
  size_t written = 0;
  for (size_t at = 0; at < numbers.size();) {
    if (!repeats(at, kGroup) || !repeats(at, kShortestRun)) {
      at += kGroup;
      continue;
    }
    write_packed(numbers.subspan(written, at - written), bits, out);
    written = at + kShortestRun;
    while (repeats(written, kGroup)) written += kGroup;
    while (written < numbers.size() && numbers[written] == numbers[at]) ++written;
    out.varint((written - at) << 1);
    store(out.extend((bits + 7) / 8), uint16_t{numbers[at]});
    at = written;
  }
  write_packed(numbers.subspan(written), bits, out);
}

template void write_rle(std::span<const uint8_t>, uint32_t, ByteWriter&);
template void write_rle(std::span<const uint16_t>, uint32_t, ByteWriter&);

DeltaDecoder::DeltaDecoder(std::string_view bytes) : bytes_(bytes) {
  const uint64_t block_size = bytes_.varint();
  miniblock_count_ = bytes_.varint();
  left_ = bytes_.varint();
  last_ = static_cast<uint64_t>(bytes_.zigzag());
  position_ = miniblock_size_ = block_size / std::max<uint64_t>(miniblock_count_, 1);
  if (miniblock_count_ == 0 || miniblock_size_ == 0 || miniblock_size_ % kGroup != 0 || block_size > INT32_MAX)
    damaged("a delta encoding has an impossible block size");
}

void DeltaDecoder::next_miniblock() {
  if (widths_.empty()) {
    least_delta_ = static_cast<uint64_t>(bytes_.zigzag());
    widths_ = bytes_.view(miniblock_count_);
  }
  bits_ = static_cast<uint8_t>(widths_.front());
  widths_.remove_prefix(1);
  if (bits_ > 64) damaged("packed numbers are too wide");
  packed_ = bytes_.take(miniblock_size_ / kGroup * bits_);
  position_ = 0;
}

uint64_t DeltaDecoder::next() {
  if (left_-- == 0) throw CutShort();
  if (std::exchange(is_first_, false)) return last_;
  if (position_ == miniblock_size_) next_miniblock();
  return last_ += least_delta_ + packed_at(packed_, position_++, bits_);
}

std::string_view DeltaDecoder::rest() const {
  DeltaDecoder ahead = *this;
  for (uint64_t passed = 1; passed < left_; passed += miniblock_size_) ahead.next_miniblock();
  return ahead.bytes_.rest();
}

void ValueDecoder::start(const Element& leaf, PageEncoding encoding, std::string_view bytes) {
  using enum PageEncoding;
  leaf_ = &leaf;
  width_ = leaf.width();
  encoding_ = encoding;
  bytes_ = ByteReader(bytes);
  position_ = 0;
  if (encoding == kRle && leaf.physical == Physical::kBoolean) {
    booleans_ = RleDecoder(bytes_.sized(), 1);
  } else if (encoding == kDelta && (leaf.physical == Physical::kInt32 || leaf.physical == Physical::kInt64)) {
    numbers_ = DeltaDecoder(bytes);
  } else if ((encoding == kDeltaLengths || encoding == kDeltaBytes) && leaf.is_bytes()) {
    if (encoding == kDeltaBytes) bytes = (prefixes_ = DeltaDecoder(bytes)).rest();
    bytes_ = ByteReader((numbers_ = DeltaDecoder(bytes)).rest());
    previous_.clear();
  } else if (encoding != kPlain && (encoding != kSplit || width_ == 0 || leaf.physical == Physical::kBoolean)) {
    fail("encoding number ", static_cast<uint32_t>(encoding), " is not supported for ", leaf.describe());
  }
}

const char* ValueDecoder::read(size_t count, Arena& arena) {
  switch (encoding_) {
    case PageEncoding::kPlain: return read_plain(count);
    case PageEncoding::kSplit: return read_split(count, arena);
    case PageEncoding::kRle:
      booleans_.read(scratch_.reserve(count), count);
      std::copy_n(scratch_.data(), count, decoded_.reserve(count));
      return decoded_.data();
    case PageEncoding::kDelta:
      decoded_.reserve(count * width_);
      for (size_t i = 0; i < count; ++i) store(&decoded_[i * width_], numbers_.next());
      return decoded_.data();
    default: return read_delta_bytes(count, arena);
  }
}

const char* ValueDecoder::as_values(const char* fixed, size_t count) {
  if (!leaf_->is_bytes()) return fixed;
  auto* values = reinterpret_cast<String*>(decoded_.reserve(count * sizeof(String)));
  for (size_t i = 0; i < count; ++i) values[i] = {fixed + i * width_, width_};
  return decoded_.data();
}

const char* ValueDecoder::read_plain(size_t count) {
  if (leaf_->physical == Physical::kBoolean) {
    if (position_ + count > bytes_.left() * 8) throw CutShort();
    const char* bits = bytes_.rest().data();
    char* out = decoded_.reserve(count);
    for (size_t i = 0, at = position_; i < count; ++i, ++at) out[i] = static_cast<char>(bits[at / 8] >> at % 8 & 1);
    position_ += count;
    return out;
  }
  if (width_ != 0) return as_values(bytes_.take(count * width_), count);
  auto* values = reinterpret_cast<String*>(decoded_.reserve(count * sizeof(String)));
  ByteReader bytes = bytes_;
  for (size_t i = 0; i < count; ++i) {
    const std::string_view value = bytes.sized();
    values[i] = {value.data(), value.size()};
  }
  bytes_ = bytes;
  return decoded_.data();
}

const char* ValueDecoder::read_split(size_t count, Arena& arena) {
  const size_t width = width_;
  const size_t total = bytes_.left() / width;
  if (position_ + count > total) throw CutShort();
  char* out = arena.allocate(count * width);
  for (size_t byte = 0; byte < width; ++byte) {
    const char* stream = bytes_.rest().data() + byte * total + position_;
    for (size_t i = 0; i < count; ++i) out[i * width + byte] = stream[i];
  }
  position_ += count;
  return as_values(out, count);
}

const char* ValueDecoder::read_delta_bytes(size_t count, Arena& arena) {
  auto* values = reinterpret_cast<String*>(decoded_.reserve(count * sizeof(String)));
  for (size_t i = 0; i < count; ++i) {
    const std::string_view suffix = bytes_.view(static_cast<uint32_t>(numbers_.next()));
    values[i] = {suffix.data(), suffix.size()};
    if (encoding_ == PageEncoding::kDeltaBytes) {
      const auto shared = static_cast<uint32_t>(prefixes_.next());
      if (shared > previous_.size()) damaged("a value shares more bytes than the one before it has");
      if (arena.bytes_held() > kLargestPage) fail("a few rows hold more than ", kLargestPage >> 20, " MB");
      previous_.resize(shared);
      values[i] = copy(arena, previous_ += suffix);
    }
    if (width_ != 0 && values[i].size != width_) damaged("a value does not have the length of its type");
  }
  return decoded_.data();
}

}  // namespace usql::rt::parquet
