// What the tools share.
#pragma once

#include "plugin/supervisor/plan.hpp"
#include "plugin/support/json_writer.hpp"
#include "plugin/tools/tools.hpp"

namespace quarry {

/// One run of a tool.
class ToolSession {
 public:
  /// Unwinds a tool whose caller has cancelled it.
  struct Cancelled {};

  ToolSession(const HostOptions& host, const Environment& machine, const ToolOutput& output)
      : options(host), environment(machine), log(std::make_shared<Log>(host.on_log)), output_(output) {}
  ~ToolSession() { log->close(); }

  /// The devices that would mine. Logs why.
  std::vector<Placement> placements() const;

  /// Throws Cancelled.
  void progress(std::string_view step, u64 done, u64 total) const;
  void result(std::string_view tool, const std::function<void(JsonWriter&)>& write_fields) const;

  const HostOptions& options;
  const Environment& environment;
  const std::shared_ptr<Log> log;

 private:
  const ToolOutput& output_;
};

/// The fields that name a device in a reply.
void write_identity(JsonWriter& json, const Placement& placement);

void list_devices(const ToolSession& session);
void check_parity(const ToolSession& session, u64 count);
void tune(const ToolSession& session);

}  // namespace quarry
