import type { CommandModule } from "yargs";
import { JSON_FLAG, withExamples } from "../flags.ts";
import { ExitStatus, formatTable, forTerminal, printDiagnostic, printJson } from "../terminal.ts";

export const gradeCommand: CommandModule<object, { lesson: string; program: string; json?: boolean }> = {
  command: "grade <lesson> <program>",
  describe: "Check a program against the goal of a lesson",
  builder: (yargs) =>
    withExamples(yargs, { "Exit with 0 if the goal is met, and 1 if not": "grade 2-deadlock handed-in.ts" })
      .positional("lesson", { type: "string", demandOption: true, describe: "Its folder, or a built-in one's name" })
      .positional("program", { type: "string", demandOption: true, describe: "A program, as for run" })
      .option("json", JSON_FLAG),
  async handler({ lesson: name, program, json }) {
    const { findLesson, grade } = await import("../../node/lessons.ts");
    const lesson = findLesson(name);
    // A program that exits with 0 would seem to have met the goal.
    (await import("../../node/interrupt.ts")).forbidExit();
    const { result, checks } = await grade(lesson, program);
    const { status, simulatedTime, error, warnings } = result;
    const met = checks.every((check) => check.met);
    for (const warning of warnings) printDiagnostic("warning", warning);
    if (error) printDiagnostic("error", error);
    process.exitCode = met ? ExitStatus.finished : ExitStatus.failed;
    if (json) return printJson({ lesson: lesson.id, program, met, checks, status, simulatedTime, error, warnings });
    const rows = checks.map(({ met, wanted, found = "" }) =>
      [met ? "  met" : "  missed", wanted, found].map(forTerminal),
    );
    process.stdout.write(
      `${forTerminal(`${program} ${met ? "meets" : "misses"} the goal of “${lesson.title}”`)}\n${formatTable(rows)}`,
    );
  },
};
