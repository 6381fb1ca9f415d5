// The first line is a format, and the rest a text for every reader of dates and time spans.
#include <cstdlib>

#include "stdlib/core/exception.h"
#include "stdlib/text/bytes.h"
#include "stdlib/time/calendar.h"
#include "stdlib/time/date_format.h"
#include "stdlib/time/time_span.h"

namespace usql {

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) try {
  const std::string_view all(data, size);
  const std::string_view pattern = all.substr(0, all.find('\n'));
  const std::string_view text = all.substr(std::min(pattern.size() + 1, size));
  Arena arena;
  TimeSpan span;
  parse_time_span(copy(arena, text), span);

  DateTime value;
  if (try_parse_date_time(text, value)) {
    char written[kMaxRoundTripSize + kPadding];
    DateTime again;
    if (!try_parse_date_time({written, write_round_trip(written, value)}, again) || again.ticks() != value.ticks())
      std::abort();
  }

  const DateFormat format(pattern);
  std::string room(format.max_size() + 32, '\0');
  format.write(room.data(), value);
  DateReading reading;
  if (format.read(copy(arena, text), size % 2 == 0, reading)) resolve(reading, DateTimeStyles::None, value);
  return 0;
} catch (const DotNetException&) {
  return 0;
}

}  // namespace usql
