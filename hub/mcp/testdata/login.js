// Signs in at SHOP by the refs of a snapshot, through ENDPOINT if it is set and else through PROGRAM.
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const { env } = process;
const client = new Client({ name: "typescript", version: "1" });
await client.connect(
  env.ENDPOINT
    ? new StreamableHTTPClientTransport(new URL(env.ENDPOINT), {
        requestInit: { headers: { Authorization: `Bearer ${env.TOKEN}` } },
      })
    : new StdioClientTransport({ command: env.PROGRAM, args: ["mcp"], env, cwd: env.HOME }),
);

async function call(name, args) {
  const result = await client.callTool({ name, arguments: args });
  console.log(result.content[0].text);
  assert(!result.isError);
  return result.content;
}

const { tools } = await client.listTools();
assert(tools.find((tool) => tool.name === "snapshot").annotations.readOnlyHint);

await call("goto", { url: `${env.SHOP}/login` });
const [{ text }] = await call("snapshot", { interactive: true });
const ref = (name) => text.match(new RegExp(`(@e\\d+).*"${name}"`))[1];
await call("fill", { selector: ref("User"), value: "ada" });
await call("fill", { selector: ref("Password"), value: env.PASSWORD });
await call("click", { selector: ref("Sign in"), snapshot: true });

// Unless the hub hears of the cancellation, the wait keeps the tab from the calls after it.
const wait = { name: "wait", arguments: { text: "never", timeout: 300000 } };
await assert.rejects(client.callTool(wait, undefined, { timeout: 500 }));

await call("text", {});
const [, picture] = await call("screenshot", { viewport: true });
console.log("picture:", picture.mimeType);
await client.close();
