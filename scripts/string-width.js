// Stands in for the string-width package, with which yargs lays out its help on every start. Our help is plain text, and
// the real one loads Unicode tables, which takes longer than a small simulation.
export default (text) => text.length;
