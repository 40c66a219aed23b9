import { readFileSync } from "node:fs";

/** @param {string} name A path from the root of the repository. */
export const read = (name) => readFileSync(new URL(`../../../${name}`, import.meta.url), "utf8");

export const INVALID = `OpCapability Shader
OpCapability Linkage
OpMemoryModel Logical GLSL450
%1 = OpTypeBool
%2 = OpConstant %1 !7`;
