// The build makes this module from src/viz/viewer/.
export const SCRIPT: string;
export const STYLE: string;
