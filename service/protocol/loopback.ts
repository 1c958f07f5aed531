/** Takes a host as a URL or a listener has it. Any other name could resolve to another machine. */
export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}
