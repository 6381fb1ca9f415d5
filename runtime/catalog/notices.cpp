// The sinks that only tell the session something: which files to retire, and what to say at the end.
#include "runtime/catalog/session.h"
#include "runtime/catalog/tables.h"
#include "runtime/formats/columns.h"
#include "stdlib/text/bytes.h"

namespace usql::rt {
namespace {

// Statement 0 takes remarks.
class Notices final : public ColumnOutput {
 public:
  Notices(Job& job, const OutputRequest& request, int64_t statement)
      : ColumnOutput(job, request, open_destination(job, {}, {}, "")),
        job_(job),
        session_(catalog::Session::of(job)),
        statement_(statement),
        site_(request.files.site) {
    session_.begin_retiring(statement);
  }

  bool is_written_in_parts() const override { return true; }

  Pipeline* close() override {
    session_.end_retiring(statement_);
    return ColumnOutput::close();
  }

 private:
  void encode(Worker&, const ColumnBatch& batch, Piece&) override {
    for (size_t row = 0; row < batch.row_count; ++row) {
      const char* value = batch.columns[0] + row * fields()[0].type->size;
      statement_ != 0 ? session_.retire_file(load<int64_t>(value), site_)
                      : session_.add_remark(concat(job_.place(site_), ": ", printable(load<String>(value).view())));
    }
  }

  Job& job_;
  catalog::Session& session_;
  int64_t statement_;
  uint32_t site_;
};

struct NoticeOutputter final : Outputter {
  explicit NoticeOutputter(int64_t its_statement) : statement(its_statement) {}

  Sink& add_output(Job& job, const OutputRequest& request) const override {
    return job.add<Notices>(job, request, statement);
  }

  int64_t statement;
};

}  // namespace

Outputter* Tables::Retire(Arena& arena, int64_t statement) { return arena.make<NoticeOutputter>(statement); }
Outputter* Tables::Remarks(Arena& arena) { return arena.make<NoticeOutputter>(0); }

}  // namespace usql::rt
