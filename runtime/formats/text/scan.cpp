// The source behind a text EXTRACT.
#include "runtime/formats/text/morsel_reader.h"
#include "runtime/io/rejects.h"
#include "runtime/job/job.h"

namespace usql::rt {

void usql_text_scan(Job* job, const InputFiles* files, const TextOptions* options, const Transcoder* transcoder,
                    Pipeline* pipeline) {
  if (files->enabled == 0) {
    job->add<EmptySource>(*pipeline);
    return;
  }
  job->worker(0).site = files->site;
  Dialect dialect(*options, transcoder);
  // An unknown code page is refused before any data moves.
  dialect.encoding.open();
  if (dialect.has(kSilent)) pipeline->feed(job->rejects());
  // The lines of rejected rows are counted from the start of their file.
  const bool counts_lines = dialect.has(kSilent) && job->rejects().are_kept();
  add_morsel_scan(*job, find_input_files(*job, *files), dialect.encoding, *pipeline, !counts_lines,
                  [dialect, kernels = usable_text_kernels().front(), pipeline](Worker& worker) {
                    return std::make_unique<TextContext>(worker, dialect, kernels, *pipeline);
                  });
}

}  // namespace usql::rt
