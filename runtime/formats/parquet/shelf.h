// A temporary file for the stripes of open row groups, where so many files are open that their groups would be tiny.
#pragma once

#include "runtime/formats/parquet/stripe.h"
#include "runtime/job/memory.h"

namespace usql::rt::parquet {

class Shelf {
 public:
  // Of a group's latest stripes. They start with the Place of those before them.
  struct Place {
    uint64_t offset = 0;
    uint64_t size = 0;

    bool empty() const { return size == 0; }
  };

  explicit Shelf(std::string folder) : folder_(std::move(folder)) {}

  Place put(Place before, std::span<const StripeBuffer> stripes);
  void flush();
  // Appends all of a group's stripes, once they are flushed. Any thread may call this.
  void fetch(Place latest, std::span<StripeBuffer> stripes) const;

 private:
  std::string folder_;
  SpillFile file_;
  ByteWriter unwritten_;
};

}  // namespace usql::rt::parquet
