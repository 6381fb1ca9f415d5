// gzip as other programs write it, in blocks of any size. zlib writes the members.
#include "runtime/io/compression.h"

#include <doctest/doctest.h>
#include <zlib.h>

#include <optional>
#include <random>

#include "runtime/job/errors.h"

namespace usql::rt {
namespace {

Bytef* bytes_of(std::string& text) { return reinterpret_cast<Bytef*>(text.data()); }

class Blocks final : public ByteStream {
 public:
  Blocks(std::string_view bytes, size_t size) : bytes_(bytes), size_(size) {}

  bool read(std::string& out) override {
    out += bytes_.substr(0, size_);
    bytes_.remove_prefix(std::min(size_, bytes_.size()));
    return !bytes_.empty();
  }

 private:
  std::string_view bytes_;
  size_t size_;
};

std::optional<std::string> inflated(std::string_view bytes, size_t block_size) try {
  const auto stream = decompress(std::make_unique<Blocks>(bytes, block_size), Compression::kGzip, "a.gz");
  std::string text;
  while (stream->read(text)) {
  }
  return text;
} catch (const JobError&) {
  return std::nullopt;
}

std::string random_text(std::mt19937& random, size_t most) {
  std::string text(random() % most, '\0');
  const uint32_t letters = 1U << random() % 9;
  for (char& each : text) each = static_cast<char>(random() % letters);
  return text;
}

std::string random_member(std::mt19937& random, std::string text) {
  z_stream stream{};
  const auto choose = [&](int count) { return static_cast<int>(random() % count); };
  REQUIRE(deflateInit2(&stream, choose(10), Z_DEFLATED, 16 + 9 + choose(7), 1 + choose(9), choose(5)) == Z_OK);
  std::string note(choose(30), 'n');
  const auto maybe_note = [&] { return choose(2) == 0 ? bytes_of(note) : nullptr; };
  gz_header header{.extra = maybe_note(),
                   .extra_len = static_cast<uInt>(note.size()),
                   .name = maybe_note(),
                   .comment = maybe_note(),
                   .hcrc = choose(2)};
  deflateSetHeader(&stream, &header);
  std::string member(2 * text.size() + 1024, '\0');
  stream.next_in = bytes_of(text);
  stream.next_out = bytes_of(member);
  stream.avail_out = member.size();
  stream.avail_in = text.size() / 2;
  deflate(&stream, choose(Z_FINISH));
  stream.avail_in = text.size() - stream.total_in;
  REQUIRE(deflate(&stream, Z_FINISH) == Z_STREAM_END);
  member.resize(stream.total_out);
  deflateEnd(&stream);
  return member;
}

TEST_CASE("gzip members are read whole, wherever their blocks end") {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::string text;
    std::string file;
    for (uint32_t members = 1 + random() % 3; members != 0; --members) {
      const std::string part = random_text(random, round % 20 == 0 ? 500'000 : 100);
      text += part;
      file += random_member(random, part);
    }
    file.append(random() % 3 * (random() % 40), '\0');
    CAPTURE(round);
    CHECK((inflated(file, round % 20 == 0 ? 1000 + random() % 300'000 : 1 + random() % 24) == text));
  }
}

TEST_CASE("a gzip member that is cut short is refused, and a damaged one gives no other text") {
  std::mt19937 random(2);
  for (int round = 0; round < 1000; ++round) {
    const std::string text = random_text(random, 2000);
    std::string member = random_member(random, text);
    CAPTURE(round);
    CHECK(!inflated(member.substr(0, 1 + random() % (member.size() - 1)), 100 + random() % 999));
    member[random() % member.size()] ^= static_cast<char>(1 << random() % 8);
    CHECK((inflated(member, 100 + random() % 999).value_or(text) == text));
  }
}

}  // namespace
}  // namespace usql::rt
