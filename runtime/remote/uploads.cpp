// Sends outputs in parts while the job runs, and makes them visible only when it commits.
//
// Bytes wait in unnamed temporary files until they make a whole part, so thousands of outputs can be open in little
// memory, and a part can be sent again. A writer that gets too far ahead of the network waits.
#include <set>

#include "runtime/job/errors.h"
#include "runtime/job/memory.h"
#include "runtime/job/options.h"
#include "runtime/remote/crew.h"
#include "runtime/remote/service.h"
#include "runtime/remote/signing.h"
#include "runtime/remote/transfers.h"

namespace usql::rt::remote {
namespace {

constexpr size_t kConnections = 16;
constexpr uint64_t kFirstPartSize = uint64_t{8} << 20;
// S3 takes 10,000 parts, Azure none over 4,000 MB. Doubling this often reaches 5 TB within both.
constexpr size_t kPartsPerDoubling = 900;
constexpr size_t kMostDoublings = 8;
// A temporary file goes away once all of its bytes are sent.
constexpr uint64_t kSpoolSize = uint64_t{256} << 20;

struct Extent {
  std::shared_ptr<SpillFile> spool;
  uint64_t offset;
  uint64_t size;
};

// By where each starts in its part.
using Extents = std::map<uint64_t, Extent>;

void read_extents(const Extents& extents, uint64_t offset, char* to, size_t size) {
  for (auto next = std::prev(extents.upper_bound(offset)); size != 0; ++next) {
    const auto& [start, extent] = *next;
    const size_t count = std::min<uint64_t>(size, start + extent.size - offset);
    extent.spool->read(extent.offset + offset - start, to, count);
    offset += count;
    to += count;
    size -= count;
  }
}

class UploadSet final : public Uploads {
 public:
  explicit UploadSet(std::string temp_dir) : temp_dir_(std::move(temp_dir)) {}
  ~UploadSet() override { is_cancelled_ = true; }

  Upload& add(Store& store, std::string key, std::string path) override {
    auto& service = static_cast<Service&>(store);
    service.check_access();
    const std::lock_guard lock(mutex_);
    if (!targets_.emplace(&store, key).second) fail("two outputs are written to '", path, "'");
    return objects_.emplace_back(*this, service, std::move(key));
  }

  void prepare() override {
    for (Object& object : objects_) object.flush();
    finish_chores();
  }

  void publish() override {
    for (Object& object : objects_) attempt([&object] { object.publish(); });
    try {
      finish_chores();
    } catch (const std::runtime_error& error) {
      const auto count = static_cast<size_t>(std::ranges::count_if(objects_, &Object::is_published));
      if (count == 0) throw;
      throw JobError(concat(error.what(), "\nnote: the commit had begun: ", count, " of ",
                            counted(objects_.size(), "object"), " are new already, and no local file is"));
    }
  }

  void discard() noexcept override {
    is_cancelled_ = true;
    std::unique_lock lock(mutex_);
    std::vector<Object*> objects;
    for (Object& object : objects_) objects.push_back(&object);
    lock.unlock();
    // This is a courtesy: the job has failed already, and the parts stay unseen either way.
    const auto end = std::chrono::steady_clock::now() + kTimeToDiscard;
    try {
      for (Object* object : objects) {
        if (std::chrono::steady_clock::now() < end) object->abort();
      }
    } catch (const std::exception& error) {
      print_message(error.what());
    }
  }

 private:
  static constexpr std::chrono::seconds kTimeToDiscard{3};

  class Object final : public Upload {
   public:
    Object(UploadSet& set, Service& service, std::string key)
        : set_(set), service_(service), pending_{std::move(key), random_name()} {}

    void write(std::string_view bytes) override {
      while (!bytes.empty()) {
        const uint64_t part_size = kFirstPartSize << std::min(part_count_ / kPartsPerDoubling, kMostDoublings);
        const std::string_view taken = bytes.substr(0, part_size - waiting_);
        extents_.emplace(waiting_, set_.spool(taken));
        waiting_ += taken.size();
        bytes.remove_prefix(taken.size());
        if (waiting_ == part_size) flush();
      }
    }

    void flush() {
      set_.attempt([this, number = part_count_, size = waiting_, extents = std::exchange(extents_, {})] {
        begin();
        if (size != 0) send(number, size, extents);
      });
      if (std::exchange(waiting_, 0) != 0) ++part_count_;
    }

    void publish() {
      service_.complete_upload(pending_);
      is_open_ = false;
      is_published_ = true;
    }

    void abort() {
      if (is_open_.exchange(false)) service_.abort_upload(pending_);
    }

    bool is_published() const { return is_published_; }

   private:
    void begin() {
      const std::lock_guard lock(mutex_);
      if (has_begun_) return;
      if (set_.is_cancelled_) throw Cancelled{};
      service_.begin_upload(pending_);
      is_open_ = has_begun_ = true;
      if (set_.is_cancelled_) abort();
    }

    void send(size_t number, uint64_t size, const Extents& extents) {
      Request request{.method = "PUT", .key = pending_.key, .body_size = size, .is_cancelled = &set_.is_cancelled_};
      request.read_body = [&extents](uint64_t offset, char* to, size_t count) {
        read_extents(extents, offset, to, count);
      };
      request.headers["content-md5"] = content_md5(request);
      std::string receipt = service_.put_part(pending_, number, std::move(request));
      const std::lock_guard lock(mutex_);
      pending_.receipts.resize(std::max(pending_.receipts.size(), number + 1));
      pending_.receipts[number] = std::move(receipt);
    }

    UploadSet& set_;
    Service& service_;
    // The writer's.
    Extents extents_;
    uint64_t waiting_ = 0;
    size_t part_count_ = 0;
    // The crew's.
    std::mutex mutex_;
    Pending pending_;
    bool has_begun_ = false;
    bool is_published_ = false;
    std::atomic<bool> is_open_ = false;
  };

  Extent spool(std::string_view bytes) {
    const std::lock_guard lock(mutex_);
    if (spool_ == nullptr || spooled_ >= kSpoolSize) spool_ = std::make_shared<SpillFile>();
    const uint64_t offset = spool_->append(temp_dir_, {&bytes, 1});
    spooled_ = offset + bytes.size();
    return {spool_, offset, bytes.size()};
  }

  // The first failure stops all chores, and is thrown to whoever next waits.
  void attempt(Crew::Chore chore) {
    crew_.wait_for_fewer(kConnections);
    if (is_cancelled_) finish_chores();
    crew_.add([this, chore = std::move(chore)] {
      try {
        if (!is_cancelled_) chore();
      } catch (...) {
        const std::lock_guard lock(mutex_);
        if (!is_cancelled_.exchange(true)) error_ = std::current_exception();
      }
    });
  }

  void finish_chores() {
    crew_.wait_for_fewer(0);
    const std::lock_guard lock(mutex_);
    if (error_) std::rethrow_exception(error_);
    if (is_cancelled_) fail("the uploads were given up");
  }

  std::string temp_dir_;
  std::atomic<bool> is_cancelled_ = false;
  std::mutex mutex_;
  std::exception_ptr error_;
  std::set<std::pair<Store*, std::string>> targets_;
  std::deque<Object> objects_;
  std::shared_ptr<SpillFile> spool_;
  uint64_t spooled_ = 0;
  Crew crew_{kConnections};  // Last, so that its threads end first.
};

}  // namespace

std::unique_ptr<Uploads> make_uploads(const JobOptions& options) {
  return std::make_unique<UploadSet>(options.temp_dir);
}

}  // namespace usql::rt::remote
