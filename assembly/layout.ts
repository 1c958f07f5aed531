// The records, policy numbers and constants that the kernel shares with the SDK. The build generates them from
// `sdk/engine/layout.ts`, which also says what each field means.
export * from "../build/kernel-layout";
