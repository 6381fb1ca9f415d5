// JsonOutputter: each file is one array of objects.
#include <unordered_set>

#include "runtime/formats/columns.h"
#include "runtime/formats/json/json.h"
#include "runtime/formats/json/values.h"
#include "runtime/job/job.h"
#include "stdlib/collections/slots.h"

namespace usql::rt {
namespace {

// Every row comes with a comma before it. Only in order is it known which comma opens a file.
class ArrayBrackets final : public Destination {
 public:
  ArrayBrackets(Job& job, std::unique_ptr<Destination> files) : job_(job), files_(std::move(files)) {}

  NamedFile* route(Worker& worker, const Slot* values) override { return files_->route(worker, values); }
  NamedFile* file_at(const std::string& target) override { return files_->file_at(target); }

  // A task of a cluster leaves the text as it is, since only the committer knows which piece comes first.
  void prepare(Worker& worker, Piece& piece) override {
    if (!job_.has_role(Role::Kind::kTask)) files_->prepare(worker, piece);
  }

  void write(Piece& piece) override {
    for (const Piece::Segment& segment : piece.segments.empty() ? std::vector<Piece::Segment>(1) : piece.segments) {
      if (!opened_.insert(segment.file).second) continue;
      piece.bytes[segment.begin] = '[';
      piece.encoded.clear();
    }
    files_->write(piece);
  }

  void catch_up(Worker& worker) override { files_->catch_up(worker); }

  void finish() override {
    for (NamedFile* file : opened_) {
      Piece end;
      *extend(end, 1) = ']';
      end.segments.assign(file != nullptr ? 1 : 0, {0, file});
      files_->write(end);
    }
    files_->finish();
  }

 private:
  Job& job_;
  std::unique_ptr<Destination> files_;
  std::unordered_set<NamedFile*> opened_;
};

class JsonOutput final : public ColumnOutput {
 public:
  JsonOutput(Job& job, const OutputRequest& request)
      : ColumnOutput(job, request, std::make_unique<ArrayBrackets>(job, open_destination(job, request.files, {}, ""))) {
    for (const Field& field : fields()) {
      const std::optional<ScalarType> type = scalar_type_of(*field.type);
      if (!type) fail("JsonOutputter cannot write column '", field.name, "', of type ", type_name(*field.type));
      members_.push_back({copy(labels_, std::string_view(concat(',', json::quoted(field.name), ':'))), *type});
    }
  }

 private:
  struct Member {
    String label;
    ScalarType type;
  };

  void encode(Worker& worker, const ColumnBatch& batch, Piece& piece) override {
    const Arena::Mark mark = worker.row_arena.mark();
    TextBuilder text(worker.row_arena);
    for (size_t row = 0; row < batch.row_count; ++row) {
      text.append(',');
      text.append('{');
      size_t comma = 1;
      for (size_t field = 0; field < members_.size(); ++field) {
        const TypeInfo& type = *fields()[field].type;
        const char* value = address_at(type, batch.columns[field], row);
        if (is_null(type, value)) continue;
        text.append(slice(members_[field].label, std::exchange(comma, 0)));
        json::append_value(text, members_[field].type, value);
      }
      text.append('}');
    }
    text.view().view().copy(extend(piece, text.view().size), text.view().size);
    worker.row_arena.release(mark);
  }

  Arena labels_;
  std::vector<Member> members_;
};

struct JsonOutputter final : Outputter {
  Sink& add_output(Job& job, const OutputRequest& request) const override { return job.add<JsonOutput>(job, request); }
};

}  // namespace

Outputter* JsonOutputterMembers::New(Arena& arena) { return arena.make<JsonOutputter>(); }

}  // namespace usql::rt
