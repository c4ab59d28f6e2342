;;; Differentiates formulas again and again, and remembers each derivative in a table with weak keys. A
;;; derivative refers to the formula that it came from, so only ephemerons let such an entry go.

(define (sum a b)
  (cond ((eqv? a 0) b)
        ((eqv? b 0) a)
        (else `(+ ,a ,b))))

(define (product a b)
  (cond ((or (eqv? a 0) (eqv? b 0)) 0)
        ((eqv? a 1) b)
        ((eqv? b 1) a)
        (else `(* ,a ,b))))

(define (memoise procedure)
  (let ((table (make-weak-hash-table)))
    (lambda (formula)
      (if (pair? formula)
          (or (hash-table-ref/default table formula #f)
              (let ((result (procedure formula)))
                (hash-table-set! table formula result)
                result))
          (procedure formula)))))

(define derivative
  (memoise
   (lambda (f)
     (if (pair? f)
         (let ((a (cadr f)))
           (case (car f)
             ((+) (sum (derivative a) (derivative (caddr f))))
             ((*) (sum (product (derivative a) (caddr f)) (product a (derivative (caddr f)))))
             ((exp) (product (derivative a) f))))
         (if (eq? f 'x) 1 0)))))

;; How many symbols and numbers it would take to write out.
(define size
  (memoise (lambda (f) (if (pair? f) (fold (lambda (part n) (+ n (size part))) 0 f) 1))))

(define (random-formula depth)
  (define (part) (random-formula (- depth 1)))
  (case (if (= depth 0) (random 2) (+ 2 (random 3)))
    ((0) 'x)
    ((1) (+ 2 (random 8)))
    ((2) (list '+ (part) (part)))
    ((3) (list '* (part) (part)))
    (else (list 'exp (part)))))

(define recent (make-vector (scaled 500) 0))

(do ((i 0 (+ i 1)) (total 0))
    ((= i (scaled 3000)) (print i " third derivatives have " total " symbols"))
  (let ((f (random-formula 5)))
    (vector-set! recent (remainder i (vector-length recent)) f)
    (set! total (+ total (size (derivative (derivative (derivative f))))))))

(print "the recent formulas have " (apply + (map size (vector->list recent))) " symbols")
(print "d/dx x exp(x) = " (derivative '(* x (exp x))))
