namespace Shop {

int Fee(int amount) { return amount / 50 + 7; }

}  // namespace Shop
