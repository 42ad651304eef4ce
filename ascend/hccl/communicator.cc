// How ranks find each other.

#include "omlite/ascend/hccl/communicator.h"

#include <sys/random.h>

#include <algorithm>

#include "omlite/ascend/acl/contexts.h"
#include "omlite/base/json.h"

namespace omlite::hccl {
namespace {

using acl::Fail;
using acl::Handles;

constexpr uint32_t kMostRanks = 4096;
constexpr std::string_view kRootMagic = "omlite hccl 1";

struct Hello {
  uint32_t ranks = 0;
  int32_t process = 0;
};

/// An identity may serve again, as a rank table does, so each rank counts how often it has joined with it.
struct Joinings {
  std::mutex mutex;
  std::map<std::pair<uint64_t, uint32_t>, uint64_t> counts;

  uint64_t NextGroup(uint64_t identity, uint32_t rank) {
    const std::lock_guard lock(mutex);
    return identity + counts[{identity, rank}]++;
  }
};

uint64_t NewIdentity() {
  uint64_t identity = 0;
  if (getrandom(&identity, sizeof identity, 0) != sizeof identity)
    Fail(HCCL_E_UNAVAIL, "the system gives no random numbers");
  return identity;
}

void CheckRankCount(size_t ranks) {
  if (ranks < 1 || ranks > kMostRanks)
    Fail(HCCL_E_PARA, "a communicator has 1 to %u ranks, not %zu", kMostRanks, ranks);
}

std::shared_ptr<Communicator> MakeRank(uint64_t group, uint32_t rank, uint32_t ranks, int32_t device) {
  auto made = std::make_shared<Communicator>();
  made->group = group;
  made->rank = rank;
  made->device = device;
  made->processes.resize(ranks);
  return made;
}

/// Tells every process where this rank is, and learns where the others are.
HcclComm Join(uint64_t identity, uint32_t rank, size_t ranks) {
  CheckRankCount(ranks);
  if (rank >= ranks) Fail(HCCL_E_PARA, "there is no rank %u among %zu", rank, ranks);
  const int32_t device = acl::CurrentContext()->device;
  const Processes processes = ranks > 1 ? JoinProcesses() : Processes{};
  const auto made = MakeRank(acl::Global<Joinings>().NextGroup(identity, rank), rank, ranks, device);
  const std::chrono::seconds limit = acl::CurrentSettings()->time_limit;
  const Deadline deadline = std::chrono::steady_clock::now() + limit;

  const Letter greeting =
      WriteLetter({.group = made->group, .from = rank}, Hello{made->size(), processes.own});
  Post(std::nullopt, greeting);
  for (int process = 0; process < processes.count; ++process)
    if (process != processes.own) Post(process, greeting);
  for (uint32_t peer = 0; peer < ranks; ++peer) {
    const Letter letter = Await({.group = made->group, .from = peer}, deadline);
    if (!letter) {
      Fail(HCCL_E_TIMEOUT, "rank %u of %zu did not join within %d s (OMLITE_ACL_TIMEOUT)%s", peer, ranks,
           static_cast<int>(limit.count()),
           processes.count > 1 ? "" : "; ranks in other processes need mpirun, and omlite built with MPI");
    }
    Hello hello;
    ReadLetter(letter, hello);
    if (hello.ranks != ranks)
      Fail(HCCL_E_PARA, "rank %u expects %zu ranks, but rank %u expects %u", rank, ranks, peer, hello.ranks);
    if (hello.process != processes.own) made->processes[peer] = hello.process;
  }
  if (!Flush({&greeting, 1}, deadline))
    Fail(HCCL_E_TIMEOUT, "another process did not take this rank's greeting in time");
  return Handles<Communicator>::Add(made);
}

/// Both versions of the rank table give each rank an object with a "rank_id".
size_t CountRanks(const Json& value) {
  size_t count = value.key == "rank_id" ? 1 : 0;
  for (const Json& item : value.items) count += CountRanks(item);
  return count;
}

}  // namespace
}  // namespace omlite::hccl

using namespace omlite;
using namespace omlite::hccl;

extern "C" {

HcclResult HcclGetRootInfo(HcclRootInfo* info) {
  return Guard(__func__, [&] {
    *NotNull(info, "rootInfo") = {};
    const uint64_t identity = NewIdentity();
    kRootMagic.copy(info->internal, kRootMagic.size());
    std::memcpy(info->internal + kRootMagic.size(), &identity, sizeof identity);
  });
}

HcclResult HcclCommInitRootInfo(uint32_t ranks, const HcclRootInfo* info, uint32_t rank, HcclComm* comm) {
  return Guard(__func__, [&] {
    NotNull(comm, "comm");
    if (std::string_view(NotNull(info, "rootInfo")->internal, kRootMagic.size()) != kRootMagic)
      Fail(HCCL_E_PARA, "rootInfo is not from HcclGetRootInfo; copy the root's to every rank");
    uint64_t identity = 0;
    std::memcpy(&identity, info->internal + kRootMagic.size(), sizeof identity);
    *comm = Join(identity, rank, ranks);
  });
}

HcclResult HcclCommInitClusterInfo(const char* path, uint32_t rank, HcclComm* comm) {
  return Guard(__func__, [&] {
    NotNull(comm, "comm");
    const std::string text = acl::ReadSmallFile(NotNull(path, "clusterInfo"), HCCL_E_PARA);
    const Result<Json> table = Json::Parse(text);
    if (!table) Fail(HCCL_E_PARA, "%s: %s", path, table.message());
    if (CountRanks(*table) == 0) Fail(HCCL_E_PARA, "%s is not a rank table: it has no \"rank_id\"", path);
    *comm = Join(std::hash<std::string>()(text), rank, CountRanks(*table));
  });
}

HcclResult HcclCommInitAll(uint32_t count, int32_t* devices, HcclComm* comms) {
  return Guard(__func__, [&] {
    NotNull(devices, "devices");
    NotNull(comms, "comms");
    CheckRankCount(count);
    for (uint32_t rank = 0; rank < count; ++rank) {
      acl::CheckDevice(devices[rank]);
      if (std::count(devices, devices + rank, devices[rank]) > 0)
        Fail(HCCL_E_PARA, "device %d is listed twice", devices[rank]);
    }
    const uint64_t group = NewIdentity();
    for (uint32_t rank = 0; rank < count; ++rank)
      comms[rank] = Handles<Communicator>::Add(MakeRank(group, rank, count, devices[rank]));
  });
}

HcclResult HcclCommDestroy(HcclComm comm) {
  return Guard(__func__, [&] { Handles<Communicator>::Remove(comm); });
}

HcclResult HcclGetRankSize(HcclComm comm, uint32_t* size) {
  return Guard(__func__, [&] { *NotNull(size, "rankSize") = Handles<Communicator>::Get(comm)->size(); });
}

HcclResult HcclGetRankId(HcclComm comm, uint32_t* rank) {
  return Guard(__func__, [&] { *NotNull(rank, "rank") = Handles<Communicator>::Get(comm)->rank; });
}

HcclResult HcclGetCommAsyncError(HcclComm comm, HcclResult* error) {
  return Guard(__func__,
               [&] { *NotNull(error, "asyncError") = Handles<Communicator>::Get(comm)->last_failure; });
}

}  // extern "C"
