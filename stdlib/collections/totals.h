// LINQ's Sum and Average, for each number type, its nullable and selectors of both.
#pragma once

#include "stdlib/collections/enumerable.h"
#include "stdlib/numbers/number_types.h"

namespace usql {

template <class Number, class Mean>
struct Totals {
  USQL_INLINE static Number Sum(Each<Number> source) { return total<Narrow>(source, linq::kSame).sum_as_number(); }
  USQL_INLINE static Number Sum(Each<T0> source, Func<Number(T0)> selector) {
    return total<Narrow>(source, selector).sum_as_number();
  }
  USQL_INLINE static Nullable<Number> Sum(Each<Nullable<Number>> source) {
    return {total<Narrow>(source, linq::kSame).sum_as_number(), true};
  }
  USQL_INLINE static Nullable<Number> Sum(Each<T0> source, Func<Nullable<Number>(T0)> selector) {
    return {total<Narrow>(source, selector).sum_as_number(), true};
  }

  USQL_INLINE static Mean Average(Each<Number> source) { return required(total<Wide>(source, linq::kSame).mean()); }
  USQL_INLINE static Mean Average(Each<T0> source, Func<Number(T0)> selector) {
    return required(total<Wide>(source, selector).mean());
  }
  USQL_INLINE static Nullable<Mean> Average(Each<Nullable<Number>> source) {
    return total<Wide>(source, linq::kSame).mean();
  }
  USQL_INLINE static Nullable<Mean> Average(Each<T0> source, Func<Nullable<Number>(T0)> selector) {
    return total<Wide>(source, selector).mean();
  }

 private:
  // Floats add up as doubles. The sum behind an average of ints is a long.
  using Narrow = std::conditional_t<std::is_same_v<Number, float>, double, Number>;
  using Wide = std::conditional_t<std::is_same_v<Number, int32_t>, int64_t, Narrow>;

  template <class Total>
  struct Running {
    Total sum{};
    int64_t count = 0;

    void take(Nullable<Number> value) {
      if (value.has_value) take(value.value);
    }
    void take(Number value) {
      ++count;
      if constexpr (Integer<Total>) {
        if (__builtin_add_overflow(sum, value, &sum)) throw_overflow("the sum", number_name<Total>());
      } else if constexpr (std::is_same_v<Total, Decimal>) {
        sum = add(sum, value);
      } else {
        sum += value;
      }
    }

    Number sum_as_number() const { return static_cast<Number>(sum); }
    Nullable<Mean> mean() const {
      if (count == 0) return {};
      if constexpr (std::is_same_v<Total, Decimal>) {
        return {divide(sum, to_decimal(count)), true};
      } else {
        return {static_cast<Mean>(static_cast<double>(sum) / static_cast<double>(count)), true};
      }
    }
  };

  template <class Total, class X, class Select>
  USQL_INLINE static Running<Total> total(Each<X> source, Select select) {
    Running<Total> running;
    source([&](const X& item) USQL_INLINE_LAMBDA {
      running.take(select(item));
      return true;
    });
    return running;
  }

  static Mean required(Nullable<Mean> mean) {
    if (!mean.has_value) throw_no_element();
    return mean.value;
  }
};

struct USQL_EXTENSIONS("System.Linq.Enumerable") EnumerableTotals : Totals<int32_t, double>,
                                                                    Totals<int64_t, double>,
                                                                    Totals<float, float>,
                                                                    Totals<double, double>,
                                                                    Totals<Decimal, Decimal> {};

}  // namespace usql
