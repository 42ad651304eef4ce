
BbiasJSûSûSûSûSûSûSûSû