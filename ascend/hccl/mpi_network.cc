// The only file that sees MPI. It uses nothing collective, which a missing rank would hang: every letter is
// a message on MPI_COMM_WORLD with one tag.

#include "omlite/ascend/hccl/post.h"

#ifdef OMLITE_WITH_MPI

#include <hccl/hccl_types.h>
#include <mpi.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <list>

#include "omlite/ascend/acl/call.h"

namespace omlite::hccl {
namespace {

/// The largest that every MPI allows.
constexpr int kLetterTag = 32767;

bool StartedWithOthers() {
  const char* size = std::getenv("OMPI_COMM_WORLD_SIZE");
  return size != nullptr && std::string_view(size) != "1";
}

/// Streams call MPI from their own threads, and applications written for boards call plain MPI_Init. Open MPI
/// lets the environment raise the level that this asks for.
[[gnu::constructor]] void AskForThreadedMpi() {
  if (StartedWithOthers()) setenv("OMPI_MPI_THREAD_LEVEL", "3", /*replace=*/0);
}

bool MpiHasEnded() {
  int ended = 0;
  MPI_Finalized(&ended);
  return ended != 0;
}

void CheckMpi(int result) {
  if (result != MPI_SUCCESS) acl::Fail(HCCL_E_UNAVAIL, "MPI failed with the code %d", result);
}

void RequireMpi() {
  if (MpiHasEnded()) acl::Fail(HCCL_E_UNAVAIL, "MPI_Finalize has been called; finish the collectives first");
}

class MpiNetwork final : public Network {
 public:
  MpiNetwork() {
    CheckMpi(MPI_Comm_rank(MPI_COMM_WORLD, &process_));
    CheckMpi(MPI_Comm_size(MPI_COMM_WORLD, &process_count_));
  }

  int process() const override { return process_; }
  int process_count() const override { return process_count_; }

  void Send(int process, const Letter& letter) override {
    RequireMpi();
    if (letter->size() > INT_MAX)
      acl::Fail(HCCL_E_NOT_SUPPORT, "over 2 GB cannot go between processes in one call");
    Transfer& transfer = sending_.emplace_back(Transfer{letter});
    CheckMpi(MPI_Isend(letter->data(), static_cast<int>(letter->size()), MPI_BYTE, process, kLetterTag,
                       MPI_COMM_WORLD, &transfer.request));
  }

  bool IsSending(const Letter& letter) const override {
    return std::ranges::any_of(sending_, [&](const Transfer& transfer) { return transfer.letter == letter; });
  }

  std::vector<Letter> Poll() override {
    RequireMpi();
    while (StartReceiving()) {
    }
    TakeFinished(sending_);
    return TakeFinished(receiving_);
  }

 private:
  struct Transfer {
    Letter letter;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  /// False if no message is waiting.
  bool StartReceiving() {
    int found = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status;
    CheckMpi(MPI_Improbe(MPI_ANY_SOURCE, kLetterTag, MPI_COMM_WORLD, &found, &message, &status));
    if (found == 0) return false;
    int size = 0;
    CheckMpi(MPI_Get_count(&status, MPI_BYTE, &size));
    const auto bytes = std::make_shared<Bytes>(size);
    Transfer& transfer = receiving_.emplace_back(Transfer{bytes});
    CheckMpi(MPI_Imrecv(bytes->data(), size, MPI_BYTE, &message, &transfer.request));
    return true;
  }

  static std::vector<Letter> TakeFinished(std::list<Transfer>& transfers) {
    std::vector<Letter> finished;
    for (auto transfer = transfers.begin(); transfer != transfers.end();) {
      int done = 0;
      CheckMpi(MPI_Test(&transfer->request, &done, MPI_STATUS_IGNORE));
      if (done != 0) finished.push_back(transfer->letter);
      transfer = done != 0 ? transfers.erase(transfer) : std::next(transfer);
    }
    return finished;
  }

  int process_ = 0;
  int process_count_ = 1;
  std::list<Transfer> sending_;
  std::list<Transfer> receiving_;
};

}  // namespace

std::unique_ptr<Network> Network::Open() {
  if (!StartedWithOthers()) return nullptr;
  RequireMpi();
  int started = 0;
  int level = MPI_THREAD_SINGLE;
  MPI_Initialized(&started);
  if (started == 0) {
    CheckMpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &level));
    std::atexit([] {
      if (!MpiHasEnded()) MPI_Finalize();
    });
  }
  CheckMpi(MPI_Query_thread(&level));
  if (level < MPI_THREAD_MULTIPLE)
    acl::Fail(HCCL_E_NOT_SUPPORT,
              "MPI was started for one thread; call MPI_Init, or MPI_Init_thread with MPI_THREAD_MULTIPLE");
  return std::make_unique<MpiNetwork>();
}

}  // namespace omlite::hccl

#else

std::unique_ptr<omlite::hccl::Network> omlite::hccl::Network::Open() { return nullptr; }

#endif
