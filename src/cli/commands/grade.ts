import type { CommandModule } from "yargs";
import { ExitStatus, formatTable, forTerminal, printDiagnostic, printJson } from "../terminal.ts";

export const gradeCommand: CommandModule<object, { lesson: string; program: string; json?: boolean }> = {
  command: "grade <lesson> <program>",
  describe: "Check a program against the goal of a lesson",
  builder: (yargs) =>
    yargs
      .positional("lesson", { type: "string", demandOption: true, describe: "Its folder, or a built-in one's name" })
      .positional("program", { type: "string", demandOption: true, describe: "A .ts or .js file" })
      .option("json", { type: "boolean", describe: "Print JSON" })
      .example("$0 grade 2-deadlock handed-in.ts", "Exits with 0 if the goal is met, and 1 if not"),
  async handler({ lesson: name, program, json }) {
    const { findLesson, grade } = await import("../../node/lessons.ts");
    const lesson = findLesson(name);
    // A program that exits with 0 would seem to have met the goal.
    (await import("../../node/interrupt.ts")).forbidExit();
    const { result, checks } = await grade(lesson, program);
    const { status, simulatedTime, error, warnings } = result;
    const isMet = checks.every((check) => check.isMet);
    for (const warning of warnings) printDiagnostic("warning", warning);
    if (error) printDiagnostic("error", error);
    process.exitCode = isMet ? ExitStatus.finished : ExitStatus.failed;
    if (json) return printJson({ lesson: lesson.id, program, isMet, checks, status, simulatedTime, error, warnings });
    const rows = checks.map(({ isMet, wanted, found = "" }) =>
      [isMet ? "  met" : "  missed", wanted, found].map(forTerminal),
    );
    process.stdout.write(
      `${forTerminal(`${program} ${isMet ? "meets" : "misses"} the goal of “${lesson.title}”`)}\n${formatTable(rows)}`,
    );
  },
};
