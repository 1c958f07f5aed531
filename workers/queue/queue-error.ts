/** Reports a problem with the Redis server, its address or its data. The message never contains the password. */
export class QueueError extends Error {}
