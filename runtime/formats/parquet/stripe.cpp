#include "runtime/formats/parquet/stripe.h"

namespace usql::rt::parquet {

Stripe Stripe::take(const Leaf& leaf, size_t rows) {
  if (rows >= row_count) return std::exchange(*this, {});
  size_t entries = rows;
  if (!repetitions.empty()) {
    entries = 0;
    for (size_t row = 0; row < rows; ++row) entries = repetitions.find('\0', entries + 1);
  }
  Stripe first{take_bytes(repetitions, entries), take_bytes(definitions, entries), {}, rows, rows};
  if (leaf.levels.definition != 0) {
    uint32_t present = 0;
    for (const char level : first.definitions)
      present += static_cast<uint32_t>(level == static_cast<char>(leaf.levels.definition));
    first.value_count = present;
  }
  size_t size = first.value_count * leaf.element.width();
  for (size_t left = size == 0 && !values.empty() ? first.value_count : 0; left != 0; --left)
    size += sizeof(uint32_t) + load<uint32_t>(&values[size]);
  first.values = take_bytes(values, size);
  row_count -= rows;
  value_count -= first.value_count;
  return first;
}

void StripeBuffer::append(const Stripe& stripe) {
  repetitions.append(stripe.repetitions);
  definitions.append(stripe.definitions);
  values.append(stripe.values);
  row_count += stripe.row_count;
  value_count += stripe.value_count;
}

void StripeBuffer::clear() {
  for (ByteWriter* bytes : {&repetitions, &definitions, &values}) bytes->clear();
  row_count = value_count = 0;
}

void put_stripe(const Stripe& stripe, ByteWriter& out) {
  out.put(StripeSizes{stripe.repetitions.size(), stripe.definitions.size(), stripe.values.size(), stripe.row_count,
                      stripe.value_count});
  for (const std::string_view part : {stripe.repetitions, stripe.definitions, stripe.values}) out.append(part);
}

std::vector<Stripe> take_stripes(size_t count, ByteReader& bytes) {
  std::vector<Stripe> stripes(count);
  for (Stripe& stripe : stripes) {
    const auto sizes = load<StripeSizes>(bytes.take(sizeof(StripeSizes)));
    stripe = {bytes.view(sizes[0]), bytes.view(sizes[1]), bytes.view(sizes[2]), sizes[3], sizes[4]};
  }
  return stripes;
}

}  // namespace usql::rt::parquet
