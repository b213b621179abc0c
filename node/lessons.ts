// Lessons on disk, and the checking of a solution against one.
import { existsSync, readdirSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { RanksimError } from "../base/errors.ts";
import { type Files, memoryFiles } from "../base/files.ts";
import { quote, suggest } from "../base/text.ts";
import type { Result } from "../simulation/result.ts";
import { programSetup, seeThrough } from "../simulation/simulate.ts";
import { type Check, checkGoal } from "../studies/lessons/goal.ts";
import { LESSON_FILE, type Lesson, readLesson, START_FILE } from "../studies/lessons/lesson.ts";
import { optionsOf, PLATFORM_FILE, platformOf } from "../studies/lessons/machine.ts";
import { attempt, diskFiles } from "./files.ts";
import { DirectAccesses } from "./host/direct.ts";
import { interruptibly, mute } from "./interrupt.ts";
import { loadProgram } from "./load-program.ts";
import { isNative } from "./native/program.ts";
import { NativeSubject } from "./native/subject.ts";
import { shippedPath } from "./shipped.ts";

/** Either file will do, so that a lesson that lacks the other is an error and is not left out. */
const isLesson = (folder: string) => [LESSON_FILE, START_FILE].some((name) => existsSync(join(folder, name)));
const lessonIn = (folder: string) => readLesson(basename(resolve(folder)), join(folder, LESSON_FILE), diskFiles);

/** The lesson that `folder` is or names, or those in its folders, by name. Without it, ranksim's own. */
export function lessonsIn(folder = shippedPath("lessons")): Lesson[] {
  if (!existsSync(folder)) return [findLesson(folder)];
  if (existsSync(join(folder, LESSON_FILE))) return [lessonIn(folder)];
  const names = attempt("read", folder, "name a folder of lessons", () => readdirSync(folder));
  const inOrder = names.sort(new Intl.Collator("en", { numeric: true }).compare).map((name) => join(folder, name));
  if (inOrder.some(isLesson)) return inOrder.filter(isLesson).map(lessonIn);
  throw new RanksimError("no-lesson", `neither this folder nor any folder in it has a ${LESSON_FILE}`, {
    at: { file: folder },
    hint: "docs/teaching.md shows how to write one",
  });
}

/** `name` is a lesson's folder, or the name of one of ranksim's own. */
export function findLesson(name: string): Lesson {
  if (isLesson(name)) return lessonIn(name);
  const own = lessonsIn();
  const found = own.find(({ id }) => id === name);
  if (found) return found;
  const ids = own.map(({ id }) => id);
  throw new RanksimError("no-lesson", `there is no lesson ${quote(name)}`, {
    hint: suggest(name, ids, `name a folder that has a ${LESSON_FILE}, or one of ${ids.join(", ")}`),
  });
}

/** Runs the program at `path` on the lesson's machine, without its output. */
export async function grade(
  { machine, defaultTiming, goal }: Lesson,
  path: string,
): Promise<{ result: Result; checks: Check[] }> {
  const platform = memoryFiles({ [PLATFORM_FILE]: platformOf(machine) });
  const holderOf = (name: string) => (name === PLATFORM_FILE ? platform : diskFiles);
  const files: Files = {
    ...diskFiles,
    size: (name) => holderOf(name).size(name),
    read: (name, ...rest) => holderOf(name).read(name, ...rest),
  };
  const options = optionsOf(machine, defaultTiming);
  const access = new DirectAccesses(false).next();
  const native = isNative(path) ? new NativeSubject(path, options, access) : undefined;
  const unmute = mute();
  const { result, toRun } = await seeThrough({
    prepare: async () =>
      native ? { ...(await native.prepare()), files } : programSetup(await loadProgram(path, 0), options, files),
    guard: (slice) => interruptibly(slice),
  }).finally(() => {
    unmute();
    return native?.close();
  });
  const timeline = (await toRun?.(path))?.timeline;
  return { result, checks: checkGoal(goal, timeline && { result, timeline }) };
}
