namespace Shop {

struct Fees {
  long total = 0;

  void Accumulate(int amount) { total += amount / 50 + 7; }
  void Merge(const Fees& other) { total += other.total; }
  long Terminate() const { return total; }
};

}  // namespace Shop
