// The plugin through which opencode 2 gets a lane's config. It cannot read that as a
// project's, since it would then load the plugins of every folder above the lane too.
import { readFile } from "node:fs/promises"
import { setTimeout as pause } from "node:timers/promises"

export default {
  id: "ultraplan",
  async setup(opencode) {
    const lane = JSON.parse(await readFile(`${opencode.location.directory}/opencode.json`, "utf8"))
    await opencode.agent.transform((agents) =>
      agents.update(lane.default_agent, (agent) => {
        agent.mode = "primary"
        agent.system = lane.agent[lane.default_agent].prompt
      }),
    )
    if (lane.mcp.up?.command) {
      await serveTools(opencode, lane.mcp.up.command, lane.experimental.mcp_timeout)
    }
    await chooseSearch(opencode)

    const [gate] = lane.instructions
    await opencode.session.hook("context", () => fetch(gate))
    await opencode.session.hook("compaction", () => fetch(gate))
  },
}

const isServed = (tool) => tool.options?.namespace === "up"

async function serveTools(opencode, command, timeout) {
  await opencode.mcp.transform((servers) =>
    servers.set("up", { type: "local", command, codemode: false, timeout: { execution: timeout } }),
  )
  // The tools judge their arguments themselves, and know a call by them, so they get them as written.
  await opencode.tool.transform((tools) => {
    for (const { id, input } of tools.list().filter(isServed)) {
      const lenient = { version: 1, vendor: "ultraplan", validate: (value) => ({ value }), jsonSchema: { input: () => input } }
      tools.update(id, (tool) => {
        tool.input = { "~standard": lenient }
      })
    }
  })
  // A server counts as connected a moment before its tools are offered.
  await opencode.session.hook("prompt", async () => {
    while (!(await opencode.tool.list()).some(isServed)) {
      await pause(20)
    }
  })
}

// Search would ask for a provider. It is not offered if the user has switched it off,
// and a provider in their config wins.
async function chooseSearch(opencode) {
  let chosen = false
  await opencode.session.hook("context", async (request) => {
    if (request.tools.websearch && !chosen) {
      chosen = true
      await opencode.websearch.transform((search) => search.default.set("exa"))
    }
  })
}
