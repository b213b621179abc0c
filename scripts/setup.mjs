// Gets a clone ready for `npm start` and `npm test`. Installing builds too, through `prepare`.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";

const words = existsSync("node_modules/esbuild") ? ["run", "--silent", "build"] : ["ci", "--include=dev"];
process.exitCode = spawnSync(process.execPath, [process.env.npm_execpath, ...words], { stdio: "inherit" }).status ?? 1;
